// Kernels for the cases on warps. Nothing here assumes a warp size.
#include <tenon/device.hpp>

#include "programs.hpp"

using namespace tenon;
using namespace tenon::conformance;

TN_INLINE i64 slot() { return i64{block_idx().x} * block_threads() + linear_thread_idx(); }

/// Takes a different time in each lane, so that what follows finds the lanes apart.
TN_INLINE u32 diverged(u32 value) { return churn(value, value % 16); }

TN_KERNEL void record_lanes(i32* records) {
  records[3 * slot()] = lane_id();
  records[3 * slot() + 1] = warp_idx();
  records[3 * slot() + 2] = warp_size;
}

TN_KERNEL void vote(const u8* predicates, u64* masks) {
  masks[slot()] = warp::ballot(predicates[slot()] != 0);
}

TN_KERNEL void shuffle_from(const u32* in, const i32* lanes, u32* out) {
  out[slot()] = warp::shuffle(diverged(in[slot()]), lanes[slot()]);
}

TN_KERNEL void shuffle_with_each_mask(const u32* in, u32* out, i32 masks) {
  for (i32 mask = 0; mask < masks; ++mask) {
    out[slot() * masks + mask] = warp::shuffle_xor(in[slot()], mask);
  }
}

TN_KERNEL void sum_lanes(const u32* in, u32* sums) {
  sums[slot()] = warp::sum(diverged(in[slot()]));
}

/// Only odd warps take part, each a different number of times: no block barrier could stand in.
TN_KERNEL void reverse_within_warps(u32* values) {
  u32* shared = dynamic_shared<u32>();
  const i32 thread = linear_thread_idx();
  if (warp_idx() % 2 == 0) return;
  u32 value = values[slot()];
  for (i32 round = 0; round <= warp_idx() % 3; ++round) {
    shared[thread] = diverged(value);
    warp::barrier();
    value = shared[thread ^ (warp_size - 1)];
    warp::barrier();
  }
  values[slot()] = value;
}
