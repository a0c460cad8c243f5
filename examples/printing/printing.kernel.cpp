#include <tenon/device.hpp>

using namespace tenon;

TN_KERNEL void show(const f32* values) {
  printf("thread %d of %d holds %.2f\n", thread_idx().x, block_dim().x, values[thread_idx().x]);
  barrier();
  if (thread_idx().x != 0) return;

  print("numbers:", 42, 2.5F, bf16{0.1F}, u128{1} << 100, true);
  print("a vector:", Simd<i32, 4>::iota() * 3);
  print("a layout:", row_major<2, 3>());
  print(Tensor{values, row_major<2, 3>()});
}

TN_KERNEL void check_positive(const f32* values) {
  const f32 value = values[thread_idx().x];
  assert(value > 0, "found", value);
}
