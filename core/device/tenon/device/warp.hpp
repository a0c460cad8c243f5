/// \file
/// Operations across the lanes of a warp, at any warp size.
///
/// Every lane that exists must make the same call. The last warp of a block may be partial: the
/// lanes that it lacks contribute nothing. Values are of any trivially copyable type.
#pragma once

#include <type_traits>

#include <tenon/device/intrinsics.hpp>
#include <tenon/device/math/basic.hpp>
#include <tenon/device/target.hpp>
#include <tenon/device/thread.hpp>

namespace tenon {
namespace detail {

// Passes `value` through `exchange`, 32 bits at a time.
template <typename T, typename Exchange>
TN_INLINE T exchange_words(const T& value, Exchange exchange) {
  static_assert(std::is_trivially_copyable_v<T>,
                "pass a trivially copyable type: lanes exchange values as bytes");
  T result = value;
  if constexpr (warp_size > 1) {
    u32 words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof(T));
#pragma unroll
    for (u32& word : words) word = exchange(word);
    __builtin_memcpy(static_cast<void*>(&result), words, sizeof(T));
  }
  return result;
}

}  // namespace detail

namespace warp {

/// Waits for the warp's lanes, and orders their accesses to shared and global memory.
TN_INLINE void barrier() {
  if constexpr (warp_size > 1) intrinsic::warp_barrier();
}

/// A mask whose bit i is lane i's `predicate`.
TN_INLINE u64 ballot(bool predicate) {
  if constexpr (warp_size > 1) {
    return intrinsic::ballot(predicate);
  } else {
    return predicate ? 1 : 0;
  }
}

/// Whether `predicate` holds in any lane.
TN_INLINE bool any(bool predicate) { return ballot(predicate) != 0; }

/// Whether `predicate` holds in every lane.
TN_INLINE bool all(bool predicate) { return ballot(!predicate) == 0; }

/// In how many lanes `predicate` holds.
TN_INLINE i32 count(bool predicate) { return __builtin_popcountl(ballot(predicate)); }

/// How many lanes this warp has: `warp_size`, or fewer in a partial warp.
TN_INLINE i32 live_lanes() { return count(true); }

/// The `value` of `lane`, which counts modulo the warp size. Unspecified if that lane is absent.
template <typename T>
TN_INLINE T shuffle(const T& value, i32 lane) {
  return detail::exchange_words(
      value, [=](auto word) { return intrinsic::shuffle(word, lane & (warp_size - 1)); });
}

/// The `value` of lane `lane_id() ^ mask`, as `shuffle` gives it.
template <typename T>
TN_INLINE T shuffle_xor(const T& value, i32 mask) {
  if constexpr (intrinsic::has_shuffle_xor) {
    return detail::exchange_words(
        value, [=](auto word) { return intrinsic::shuffle_xor(word, mask & (warp_size - 1)); });
  } else {
    return shuffle(value, lane_id() ^ mask);
  }
}

/// The `value` of the lane `distance` below this one, or this lane's own if there is none.
template <typename T>
TN_INLINE T shuffle_up(const T& value, i32 distance) {
  const i32 lane = lane_id();
  return shuffle(value, lane >= distance ? lane - distance : lane);
}

/// The `value` of the lane `distance` above this one, or this lane's own if there is none.
template <typename T>
TN_INLINE T shuffle_down(const T& value, i32 distance) {
  const i32 lane = lane_id();
  return shuffle(value, distance < live_lanes() - lane ? lane + distance : lane);
}

/// The `value` of one lane, which all lanes name alike.
template <typename T>
TN_INLINE T broadcast(const T& value, i32 lane = 0) {
  return shuffle(value, lane);
}

}  // namespace warp

namespace detail {

template <typename T, typename Operation>
TN_INLINE T combine_in_lane_order(const T& own, const T& other, bool other_is_lower,
                                  Operation operation) {
  return operation(other_is_lower ? other : own, other_is_lower ? own : other);
}

// Reduces each group of `Group` lanes, of which only those below `lanes` count or get the result.
// Each step joins two neighbouring runs of lanes, and leaves their total in all of both.
template <int Group, typename T, typename Operation>
TN_INLINE T reduce_first_lanes(T value, Operation operation, i32 lanes) {
  const i32 lane = lane_id();
  if (lanes == warp_size) {
#pragma unroll
    for (i32 run = 1; run < Group; run *= 2) {
      value = combine_in_lane_order(value, warp::shuffle_xor(value, run), lane & run, operation);
    }
    return value;
  }
  for (i32 run = 1; run < Group && run < lanes; run *= 2) {
    const i32 neighbour = (lane ^ run) & -run;
    const T other = warp::shuffle(value, neighbour < lanes ? neighbour : lane);
    if (lane < lanes && neighbour < lanes) {
      value = combine_in_lane_order(value, other, lane & run, operation);
    }
  }
  return value;
}

// The inclusive scan of the lanes below `lanes`. The others keep their value.
template <typename T, typename Operation>
TN_INLINE T scan_first_lanes(T value, Operation operation, i32 lanes) {
  const i32 lane = lane_id();
#pragma unroll
  for (i32 distance = 1; distance < warp_size; distance *= 2) {
    const T lower = warp::shuffle_up(value, distance);
    if (lane >= distance && lane < lanes) value = operation(lower, value);
  }
  return value;
}

// Sums of narrow floats are kept in f32, and rounded once.
template <typename T>
TN_INLINE auto to_summand(const T& value) {
  if constexpr (is_narrow_float<LaneType<T>>) {
    return cast<f32>(value);
  } else {
    static_assert(!std::is_same_v<LaneType<T>, bool>, "use count(predicate) to add up booleans");
    return value;
  }
}

template <typename T, typename Sum>
TN_INLINE T from_summand(const Sum& sum) {
  if constexpr (is_narrow_float<LaneType<T>>) {
    return cast<LaneType<T>>(sum);
  } else {
    return sum;
  }
}

}  // namespace detail

namespace warp {

/// Combines the values of all lanes, and gives each the same result. `operation` must be
/// associative, and need not be commutative. With a smaller `Group`, each aligned group of that
/// many lanes is reduced by itself.
template <int Group = warp_size, typename T, typename Operation>
TN_INLINE T reduce(const T& value, Operation operation) {
  static_assert(Group > 0 && Group <= warp_size && (Group & (Group - 1)) == 0,
                "reduce over a group that is a power of two, and at most warp_size");
  return detail::reduce_first_lanes<Group>(value, operation, live_lanes());
}

/// The sum over all lanes, or over each `Group` of them. Narrow floats are added in `f32`.
template <int Group = warp_size, typename T>
TN_INLINE T sum(const T& value) {
  return detail::from_summand<T>(reduce<Group>(detail::to_summand(value), Plus{}));
}

/// The smallest value of all lanes, or of each `Group` of them, ignoring NaN.
template <int Group = warp_size, typename T>
TN_INLINE T min(const T& value) {
  return reduce<Group>(value, Min{});
}

/// The largest value of all lanes, or of each `Group` of them, ignoring NaN.
template <int Group = warp_size, typename T>
TN_INLINE T max(const T& value) {
  return reduce<Group>(value, Max{});
}

/// Combines the values of the lanes up to and including this one, with an associative `operation`.
template <typename T, typename Operation = Plus>
TN_INLINE T inclusive_scan(const T& value, Operation operation = {}) {
  return detail::scan_first_lanes(value, operation, warp_size);
}

/// Combines `initial` and the values of the lanes before this one.
template <typename T, typename Operation = Plus>
TN_INLINE T exclusive_scan(const T& value, const std::type_identity_t<T>& initial = T{},
                           Operation operation = {}) {
  const T before = shuffle_up(inclusive_scan(value, operation), 1);
  return lane_id() == 0 ? initial : T(operation(initial, before));
}

}  // namespace warp
}  // namespace tenon
