/// \file
/// Barriers, and the exchange of values within a warp.
#pragma once

#include <tenon/device/annotations.hpp>
#include <tenon/device/scalar.hpp>

namespace tenon::nvidia {

/// The `.sync` instructions wait only for those named lanes that exist and have not exited, so this
/// is right in a partial warp too. The active mask is not: it omits lanes that have yet to arrive.
inline constexpr u32 all_lanes = 0xffffffff;
inline constexpr i32 last_lane = 31;

/// Not `bar.sync`, which is undefined unless every lane of a warp takes the same branch to it.
TN_INLINE void barrier() { __nvvm_barrier_sync(0); }

TN_INLINE void warp_barrier() { __nvvm_bar_warp_sync(all_lanes); }

TN_INLINE u32 shuffle(u32 value, i32 lane) {
  return __nvvm_shfl_sync_idx_i32(all_lanes, static_cast<i32>(value), lane, last_lane);
}

TN_INLINE u32 shuffle_xor(u32 value, i32 mask) {
  return __nvvm_shfl_sync_bfly_i32(all_lanes, static_cast<i32>(value), mask, last_lane);
}

TN_INLINE u64 ballot(bool predicate) { return __nvvm_vote_ballot_sync(all_lanes, predicate); }

}  // namespace tenon::nvidia
