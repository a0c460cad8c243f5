#include <tenon/device.hpp>

using namespace tenon;

TN_KERNEL void wait_for_host(const u32* flag) {
  while (atomic_load(flag, Order::acquire, Scope::system) == 0) {
  }
}

/// Each block waits for the one before it.
TN_KERNEL void chain(u32* counts) {
  const i32 block = block_idx().x;
  u32 before = 0;
  while (block > 0 && (before = atomic_load(&counts[block - 1], Order::acquire)) == 0) {
  }
  atomic_store(&counts[block], before + 1, Order::release);
}

TN_KERNEL void divide(f32* values) { values[0] /= values[1]; }
