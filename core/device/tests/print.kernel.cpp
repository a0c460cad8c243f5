#include <cassert>

#include <tenon/device.hpp>

#include "print_formats.kernel.hpp"

using namespace tenon;

namespace geometry {

enum class Corner : u8 { left = 200 };

struct Point {
  i32 x;
  f32 y;
};

void print_to(Printer& out, const Point& point) { out('<', point.x, ", ", point.y, '>'); }

}  // namespace geometry

TN_KERNEL void formats() {
#define PRINT(format, ...) printf(format "\n" __VA_OPT__(, ) __VA_ARGS__);
  FOR_EACH_FORMAT(PRINT)
}

/// `text` has no NUL.
TN_KERNEL void beyond_c(const char* text) {
  printf("%d %x %u %d\n", i64{-5'000'000'000}, ~u64{0}, u128{1} << 100, geometry::Corner::left);
  printf("%.2f %g %g\n", f16{1.5}, bf16{-3}, f8_e4m3fn{0.25});
  printf("");
  printf("%.3s %.*s %p\n", text, 4, text, reinterpret_cast<const char*>(16));
}

TN_KERNEL void values() {
  print("words", 'c', true, i8{-8}, u8{200}, -7, ~u64{0}, -(i256{1} << 200));
  print(0.1F, 0.1, f16{0.5}, bf16{-2.5}, f8_e5m2{1.5});
  print();
  const char padded[12] = "ab";
  print("", "a", "abc", "abcd", padded, static_cast<const char*>(nullptr));
  print(reinterpret_cast<i32*>(0xab0), block_dim(), geometry::Corner::left,
        geometry::Point{1, 2.5F});
  print(Simd<i16, 4>::iota(-1), Simd<f32, 2>{0.5F, 1.5F} > 1.0F, Complex<f32>{1.5F, -2.5F},
        Complex<f32>{0.5F, 0.25F});
}

TN_KERNEL void layouts(const i32* data, i32 rows) {
  print(Layout{tuple(rows, tuple(2_c, 3_c)), tuple(6_c, tuple(1, 2_c))},
        compose(Swizzle<1, 2, 3>{}, Layout{8_c, 1_c}));
  const Tensor matrix{data, row_major(rows, 4_c)};
  print(matrix);
  print(matrix.vectorize<1, 2>().slice<0>(1), ArrayTensor<i32, row_major<2>()>{});
  print(matrix.masked().tile<3, 3>(0, 1));
  print(Tensor{data, row_major(2000)});
}

/// A line of many items, whose length varies with the thread.
TN_KERNEL void lines(i32 count) {
  const i64 thread = global_idx().x;
  for (i32 i = 0; i < count; ++i) print(thread, i, &"abcdefghij"[thread % 10], thread + i);
}

TN_KERNEL void silent(i32 count) {
  assert(count >= 0);
  if (count > 0) print("loud");
}

/// Prints, and then waits for the host to answer.
TN_KERNEL void converse(const u32* answer, u32* heard) {
  print("are you there?");
  u32 word = 0;
  for (i64 polls = 0; word == 0 && polls < (i64{1} << (target::runs_as_loops ? 35 : 24)); ++polls) {
    word = atomic_load(answer, Order::acquire, Scope::system);
  }
  *heard = word;
}

TN_KERNEL void print_and_trap() {
  print("last words");
  trap();
}

#line 1000 "checks.cpp"
TN_KERNEL void one_fails(i32 limit) {
  const i64 index = global_idx().x;
  assert(index != limit, "index", index, "is forbidden");
}

TN_KERNEL void all_fail(i32 limit) { assert(limit < 0); }

TN_KERNEL void fails_after_flood(i32 lines) {
  for (i32 i = 0; i < lines; ++i) print(i);
  assert(lines == 0);
}

TN_KERNEL void mismatched(f32* data, i32 rows) {
  elementwise(
      Tensor{data, row_major(rows)}, [](auto x) { return x; }, Tensor{data, row_major(rows + 1)});
}
