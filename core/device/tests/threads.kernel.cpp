#include <tenon/device.hpp>

#include "collectives.kernel.hpp"

using namespace tenon;

TN_KERNEL void collectives(testing::Findings* out) {
  testing::Findings findings{};
  testing::check_warp_operations(findings);
  testing::check_block_operations(findings);
  out[block_idx().x * block_threads() + linear_thread_idx()] = findings;
}

TN_KERNEL void float_collectives(f32* out, const f32* in) {
  const i32 self = thread_idx().x;
  const f32 x = in[self];
  const Simd<f32, 2> pair = block::sum(Simd<f32, 2>{1, f32(self)});
  const f32 row[] = {block::sum(x * x),
                     block::max(self == 0 ? x * 0 / 0 : x),
                     block::min(f16(x)),
                     block::sum(bf16(1)),
                     pair[0],
                     pair[1],
                     block::sum(Complex<f32>{0, 2}).im,
                     f32(block::sum(i128(1) << 100))};
  out += self * (sizeof row / sizeof(f32));
  for (const f32 value : row) *out++ = value;
}

// `cells` are the targets of add, sub, min, max, exchange, an increment by compare-exchange, a sum
// that goes through shared memory, and for integers and, or and xor.
template <typename T>
TN_KERNEL void atomics(T* cells, T* olds, const T* values) {
  const i64 i = global_idx().x;
  const T value = values[i];
  olds[2 * i] = atomic_add(cells + 0, 1);
  atomic_sub(cells + 1, value, Order::acq_rel);
  atomic_min(cells + 2, value);
  atomic_max(cells + 3, value, Order::seq_cst, Scope::system);
  olds[2 * i + 1] = atomic_exchange(cells + 4, value);
  for (T seen = atomic_load(cells + 5);;) {
    const T found = atomic_compare_exchange(cells + 5, seen, seen + 1);
    if (found == seen) break;
    seen = found;
  }

  TN_SHARED T total;
  if (thread_idx().x == 0) atomic_store(&total, 0, Order::relaxed, Scope::block);
  barrier();
  atomic_add(&total, value, Order::relaxed, Scope::block);
  barrier();
  if (thread_idx().x == 0) atomic_add(cells + 6, total);

  if constexpr (is_integer<T>) {
    atomic_and(cells + 7, ~(T{1} << (i % 30)));
    atomic_or(cells + 8, T{1} << (i % 30));
    atomic_xor(cells + 9, value);
  }
}

// Each block publishes a number with a plain store, and the last one to finish adds them all up.
TN_KERNEL void last_block_sums(i32* total, i32* finished, i32* numbers) {
  numbers[block_idx().x] = block_idx().x + 1;
  fence(Order::release);
  if (atomic_add(finished, 1) != grid_dim().x - 1) return;
  fence(Order::acquire);
  for (i32 i = 0; i < grid_dim().x; ++i) *total += numbers[i];
}

// Static and dynamic shared memory do not overlap, and each block has its own.
TN_KERNEL void shared_memory(i32* out) {
  TN_SHARED i32 fixed[128];
  i32* const dynamic = dynamic_shared<i32>();
  const i32 self = thread_idx().x;
  const i32 last = dynamic_shared_bytes() / 4 - 1;
  fixed[self] = self;
  for (i32 i = self; i <= last; i += block_dim().x) dynamic[i] = 1000 * (block_idx().x + i);
  barrier();
  const bool aligned = reinterpret_cast<u64>(dynamic) % dynamic_shared_alignment == 0;
  out[global_idx().x] = aligned ? fixed[127 - self] + dynamic[last - self] : -1;
}
