// Kernels for the cases on the device library's operations across a warp and across a block.
#include <tenon/device.hpp>

using namespace tenon;

TN_INLINE i64 place() { return i64{block_idx().x} * block_threads() + linear_thread_idx(); }

/// The values have two words, which a warp exchanges one at a time.
TN_KERNEL void across_warp(const i64* values, i64* results) {
  const i64 value = values[place()];
  i64* next = results + 10 * place();
  *next++ = warp::sum(value);
  *next++ = warp::min(value);
  *next++ = warp::max(value);
  *next++ = warp::inclusive_scan(value);
  *next++ = warp::exclusive_scan(value, 7);
  *next++ = warp::count(value > 0);
  *next++ = warp::any(value % 32 == 0) + 2 * warp::all(value % 32 != 1);
  *next++ = warp::broadcast(value, 0);
  *next++ = warp::shuffle_up(value, 3);
  *next = warp::shuffle_down(value, 2);
}

/// The narrow sum's scratch lies among the wide ones', whose alignment it must not spoil.
TN_KERNEL void across_block(const i64* values, i64* results) {
  const i64 value = values[place()];
  i64* next = results + 8 * place();
  *next++ = block::sum(value);
  *next++ = block::min(value);
  *next++ = block::max(value);
  *next++ = block::inclusive_scan(value);
  *next++ = block::exclusive_scan(value, 7);
  *next++ = static_cast<i64>(block::sum(value > 0 ? 1.0F : 0.0F));
  *next++ = block::any(value % 32 == 0) + 2 * block::all(value % 32 != 1);
  *next = block::broadcast(value, 0);
}
