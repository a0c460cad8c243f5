/// \file
/// Operations of a warp of 64, each wrong in one plausible way.
#pragma once

#include <check/intrinsics.hpp>

#include <tenon/device/thread.hpp>

namespace wrong {

using namespace tenon;
namespace right = check::service;

TN_INLINE u64 ballot_of_32(bool predicate) { return static_cast<u32>(right::ballot(predicate)); }
TN_INLINE u64 ballot_sign_extended(bool predicate) {
  const u64 mask = right::ballot(predicate);
  return mask >> 32 << 32 | static_cast<u64>(i64{static_cast<i32>(mask)});
}
TN_INLINE u64 ballot_with_absent_lanes(bool predicate) { return ~right::ballot(!predicate); }

TN_INLINE u32 shuffle_within_32(u32 value, i32 lane) {
  return right::shuffle(value, linear_thread_idx() % 64 / 32 * 32 + lane % 32);
}
TN_INLINE u32 shuffle_xor_within_32(u32 value, i32 mask) {
  return right::shuffle(value, linear_thread_idx() % 64 ^ mask % 32);
}

TN_INLINE i32 lane_of_32() { return linear_thread_idx() % 32; }
TN_INLINE i32 lane_from_x_alone() { return thread_idx().x % 64; }

TN_INLINE void wait_for_one_group_too_few(i32 pending) { right::async_wait(pending + 1); }
TN_INLINE void wait_for_nothing(i32 /*pending*/) {}
TN_INLINE void no_barrier() {}

}  // namespace wrong
