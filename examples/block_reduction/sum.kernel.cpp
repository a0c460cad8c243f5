#include <tenon/device.hpp>

using namespace tenon;

// Each thread sums a share of the values, each block its threads, and one atomic a block the rest.
// It is right at any warp size, and for any grid and block.
TN_KERNEL void sum(const i32* values, i64 count, i32* total) {
  const i64 threads = i64{grid_dim().x} * block_dim().x;
  i32 own = 0;
  for (i64 index = global_idx().x; index < count; index += threads) own += values[index];

  const i32 of_block = block::sum(own);
  if (thread_idx().x == 0) atomic_add(total, of_block);
}
