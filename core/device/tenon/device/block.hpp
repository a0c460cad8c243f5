/// \file
/// Operations across the threads of a block, in the order of `linear_thread_idx()`.
///
/// Every thread must make the same call. Each call passes two barriers, and may directly follow any
/// other. For each type in use they take shared memory for one value per warp of the largest block.
#pragma once

#include <type_traits>

#include <tenon/device/annotations.hpp>
#include <tenon/device/thread.hpp>
#include <tenon/device/warp.hpp>

namespace tenon {
namespace detail {

inline constexpr i32 max_block_warps = (target::max_block_threads + warp_size - 1) / warp_size;

// Outside a call's two barriers only warp i touches slot i, and `block_result` is only read. That
// is why calls need no third barrier between them.
template <typename T>
TN_INLINE T* warp_slots() {
  static_assert(std::is_trivially_copyable_v<T>,
                "pass a trivially copyable type: threads exchange values as bytes");
  alignas(T) TN_SHARED u8 bytes[max_block_warps * sizeof(T)];
  return reinterpret_cast<T*>(bytes);
}

template <typename T>
TN_INLINE T& block_result() {
  static_assert(std::is_trivially_copyable_v<T>,
                "pass a trivially copyable type: threads exchange values as bytes");
  alignas(T) TN_SHARED u8 bytes[sizeof(T)];
  return *reinterpret_cast<T*>(bytes);
}

// The first warp alone works on the slots, so that the cost stays linear where a warp is one
// thread. Each of its first `lanes` lanes takes the run of slots from `first` to `end`.
struct SlotRun {
  i32 lanes;
  i32 first;
  i32 end;
};

TN_INLINE SlotRun own_slot_run() {
  const i32 warps = (block_threads() + warp_size - 1) / warp_size;
  if constexpr (warp_size == 1) return {1, 0, warps};
  constexpr i32 length = (max_block_warps + warp_size - 1) / warp_size;
  const i32 lanes = (warps + length - 1) / length;
  const i32 first = lane_id() < lanes ? lane_id() * length : 0;
  return {lanes, first, lane_id() < lanes ? min(first + length, warps) : first};
}

template <typename T, typename Operation>
TN_INLINE T fold_run(const T* slots, const SlotRun& run, Operation operation) {
  T total = slots[run.first];
  for (i32 slot = run.first + 1; slot < run.end; ++slot) total = operation(total, slots[slot]);
  return total;
}

template <typename T>
TN_INLINE void publish_warp_total(const T& total, i32 lane_that_has_it) {
  warp::barrier();
  if (lane_id() == lane_that_has_it) warp_slots<T>()[warp_idx()] = total;
  barrier();
}

template <typename T, typename Operation>
TN_INLINE T reduce_across_warps(const T& warp_total, Operation operation) {
  publish_warp_total(warp_total, 0);
  if (warp_idx() == 0) {
    const SlotRun run = own_slot_run();
    const T own = fold_run(warp_slots<T>(), run, operation);
    const T total = reduce_first_lanes<warp_size>(own, operation, run.lanes);
    if (lane_id() == 0) block_result<T>() = total;
  }
  barrier();
  return block_result<T>();
}

// The combination of all warps before this one. Unspecified in the first warp.
template <typename T, typename Operation>
TN_INLINE T scan_across_warps(const T& scanned_in_warp, Operation operation) {
  T* const slots = warp_slots<T>();
  publish_warp_total(scanned_in_warp, warp::live_lanes() - 1);
  if (warp_idx() == 0) {
    const SlotRun run = own_slot_run();
    const T own = fold_run(slots, run, operation);
    T before = warp::shuffle_up(scan_first_lanes(own, operation, run.lanes), 1);
    i32 slot = run.first;
    if (lane_id() == 0) before = slots[slot++];
    for (; slot < run.end; ++slot) {
      const T total = slots[slot];
      slots[slot] = before;
      before = operation(before, total);
    }
  }
  barrier();
  return slots[warp_idx()];
}

}  // namespace detail

namespace block {

/// Combines the values of all threads, and gives each the same result. `operation` must be
/// associative, and need not be commutative.
template <typename T, typename Operation>
TN_INLINE T reduce(const T& value, Operation operation) {
  return detail::reduce_across_warps(warp::reduce(value, operation), operation);
}

/// The sum over all threads. Narrow floats are added in `f32`.
template <typename T>
TN_INLINE T sum(const T& value) {
  return detail::from_summand<T>(block::reduce(detail::to_summand(value), Plus{}));
}

/// The smallest value of all threads, ignoring NaN.
template <typename T>
TN_INLINE T min(const T& value) {
  return block::reduce(value, Min{});
}

/// The largest value of all threads, ignoring NaN.
template <typename T>
TN_INLINE T max(const T& value) {
  return block::reduce(value, Max{});
}

/// In how many threads `predicate` holds.
template <typename Predicate>
TN_INLINE i32 count(const Predicate& predicate) {
  return detail::reduce_across_warps(warp::count(predicate), Plus{});
}

/// Whether `predicate` holds in any thread.
template <typename Predicate>
TN_INLINE bool any(const Predicate& predicate) {
  return block::count(predicate) != 0;
}

/// Whether `predicate` holds in every thread.
template <typename Predicate>
TN_INLINE bool all(const Predicate& predicate) {
  return block::count(!predicate) == 0;
}

/// The `value` of one thread, whose linear index all threads name alike.
template <typename T>
TN_INLINE T broadcast(const T& value, i32 thread = 0) {
  barrier();
  if (linear_thread_idx() == thread) detail::block_result<T>() = value;
  barrier();
  return detail::block_result<T>();
}

/// Combines the values of the threads up to and including this one, with an associative
/// `operation`.
template <typename T, typename Operation = Plus>
TN_INLINE T inclusive_scan(const T& value, Operation operation = {}) {
  const T in_warp = warp::inclusive_scan(value, operation);
  const T before_warp = detail::scan_across_warps(in_warp, operation);
  return warp_idx() == 0 ? in_warp : T(operation(before_warp, in_warp));
}

/// Combines `initial` and the values of the threads before this one.
template <typename T, typename Operation = Plus>
TN_INLINE T exclusive_scan(const T& value, const std::type_identity_t<T>& initial = T{},
                           Operation operation = {}) {
  const T in_warp = warp::inclusive_scan(value, operation);
  const T before_warp = detail::scan_across_warps(in_warp, operation);
  const T before_lane = warp::shuffle_up(in_warp, 1);
  const T start = warp_idx() == 0 ? initial : T(operation(initial, before_warp));
  return lane_id() == 0 ? start : T(operation(start, before_lane));
}

}  // namespace block
}  // namespace tenon
