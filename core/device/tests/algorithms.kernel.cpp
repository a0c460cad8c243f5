#include "algorithms.kernel.hpp"

#include <tenon/device.hpp>

using namespace tenon;

namespace {

template <typename T>
auto view(T* data, const Geometry& geometry) {
  return Tensor{data + geometry.offset, strided(geometry.extents, geometry.strides)};
}

}  // namespace

// Division would trap, or differ, on a lane that held anything but real data.
template <typename Out, typename In>
TN_KERNEL void combine(Out* out, Geometry to, const In* lhs, Geometry left, const In* rhs,
                       Geometry right) {
  elementwise(
      view(out, to), [](auto x, auto y) { return x + x / y; }, view(lhs, left), view(rhs, right));
}

TN_KERNEL void number(i64* out, Geometry to) {
  elementwise(
      view(out, to), [](auto i, auto j, auto k) { return i * 1'000'000 + j * 1000 + k; },
      coordinate<0>, coordinate<1>, coordinate<2>);
}

TN_KERNEL void set_all(u8* out, i64 size, u8 value) {
  elementwise(Tensor{out, row_major(size)}, [=] { return value; });
}

TN_KERNEL void increment(u8* data, i64 size) {
  const Tensor all{data, row_major(size)};
  elementwise(all, [](auto x) { return x + 1; }, all);
}

template <i32 Axis, typename Out, typename In>
TN_KERNEL void sum(Out* out, Geometry to, const In* in, Geometry from) {
  reduce<Axis>(view(out, to), view(in, from), Out{0}, Plus{});
}

TN_KERNEL void sum_bytes(i64* parts, i64 part_count, const u8* in, i64 size) {
  reduce<0>(Tensor{parts, row_major(part_count)}, Tensor{in, row_major(size)}, i64{0}, Plus{});
}

// The largest of a row of values below 2^31, with the first place where it occurs.
TN_KERNEL void argmax(i32* out, const i32* in, i64 rows, i64 columns) {
  const auto keyed = [](auto value, auto place) { return (cast<i64>(value) << 32) - place; };
  reduce<1>(Tensor{out, row_major(rows, 1_c)},
            transformed(keyed, Tensor{in, row_major(rows, columns)}, coordinate<1>),
            std::numeric_limits<i64>::min(), Max{}, [](auto key) { return -key & 0xFFFFFFFF; });
}

TN_KERNEL void mean_product(bf16* out, const bf16* matrix, const bf16* weights, i64 rows,
                            i64 columns) {
  const auto times = [](auto x, auto y) { return cast<f32>(x) * cast<f32>(y); };
  reduce<0>(Tensor{out, row_major(1_c, columns)},
            transformed(times, Tensor{matrix, row_major(rows, columns)},
                        Tensor{weights, row_major(rows, 1_c)}),
            0.0F, Plus{}, [=](auto total) { return total / static_cast<f32>(rows); });
}

TN_KERNEL void positive(bool* out, const f32* in, i64 size) {
  const Layout layout{size, 1_c};
  elementwise(Tensor{out, layout}, [](auto x) { return x > 0.0F; }, Tensor{in, layout});
}

TN_KERNEL void any(bool* out, const bool* in, i64 size) {
  reduce<0>(Tensor{out, row_major<1>()}, Tensor{in, row_major(size)}, false,
            [](auto p, auto q) { return p | q; });
}
