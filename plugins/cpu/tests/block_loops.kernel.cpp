#include <tenon/device.hpp>

using namespace tenon;

TN_INLINE i64 linear_global_idx() {
  const i64 block =
      (i64{block_idx().z} * grid_dim().y + block_idx().y) * grid_dim().x + block_idx().x;
  return block * block_threads() + linear_thread_idx();
}

TN_KERNEL void count_visits(i32* visits) { ++visits[linear_global_idx()]; }

/// Moves each value `outer * (inner + 1)` places along the block.
TN_KERNEL void rotate_in_nested_loops(i32* values, i32 outer, i32 inner) {
  TN_SHARED i32 fixed[1024];
  i32* const dynamic = dynamic_shared<i32>();
  const i32 thread = linear_thread_idx();
  const i32 next = (thread + 1) % block_threads();
  i32 value = thread;
  for (i32 i = 0; i < outer; ++i) {
    fixed[thread] = value;
    barrier();
    value = fixed[next];
    for (i32 j = 0; j < inner; ++j) {
      dynamic[thread] = value;
      barrier();
      value = dynamic[next];
      barrier();
    }
    barrier();
  }
  values[linear_global_idx()] = value;
}

/// Thread `t` takes part in `t` rounds, and counts the threads in each.
TN_KERNEL void leave_one_by_one(i32* sums) {
  TN_SHARED i32 present[64];
  present[thread_idx().x] = 0;
  barrier();
  for (i32 round = 0; round < thread_idx().x; ++round) {
    atomic_add(&present[round], 1);
    barrier();
    sums[linear_global_idx()] += present[round];
  }
}

template <int words, int alignment, bool waits>
TN_KERNEL void keep_private_array(i32* wrong, i32 step) {
  alignas(alignment) i32 array[words];
  const i32 thread = thread_idx().x;
  for (i32 i = 0; i < words; ++i) array[i * step % words] = thread + i;
  if (waits) barrier();
  const volatile u64 address = reinterpret_cast<u64>(array);
  i32 errors = address % alignment == 0 ? 0 : 1;
  for (i32 i = 0; i < words; ++i) errors += array[i * step % words] == thread + i ? 0 : 1;
  wrong[thread] = errors;
}

TN_KERNEL void sum_tree(const f32* values, f32* sums) {
  TN_SHARED f32 partial[256];
  const i32 thread = thread_idx().x;
  partial[thread] = values[global_idx().x];
  for (i32 distance = block_dim().x / 2; distance > 0; distance /= 2) {
    barrier();
    if (thread < distance) partial[thread] += partial[thread + distance];
  }
  if (thread == 0) sums[block_idx().x] = partial[0];
}

TN_KERNEL TN_LAUNCH_BOUNDS(1) void alone(i32* values) {
  const i32 value = values[0];
  barrier();
  values[1] = value + thread_idx().x;
}

/// The second store must not move past the load between them, though it would pair with the third.
TN_KERNEL void store_load_store(i32* pairs, const i32* alias, i32* seen) {
  const i32 thread = thread_idx().x;
  pairs[2 * thread] = thread + 1;
  seen[thread] = alias[2 * thread];
  pairs[2 * thread + 1] = thread;
}

TN_KERNEL void diverge(i32* values, i32 block) {
  if (block_idx().x == block && thread_idx().x == 3) {
    for (i32 i = 0; i < block; ++i) {
      atomic_add(values, 1);
      barrier();
    }
    return;
  }
  barrier();
}

TN_KERNEL void trap_at(i64 where) {
  barrier();
  if (linear_global_idx() == where) trap();
}
