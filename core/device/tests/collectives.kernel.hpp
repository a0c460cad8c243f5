/// \file
/// Holds each warp and block operation against a plain loop over the threads. It runs on devices,
/// and on the host's test double at other warp sizes.
#pragma once

#include <tenon/device/block.hpp>
#include <tenon/device/warp.hpp>

namespace tenon::testing {

/// What one thread found.
struct Findings {
  i32 checks;
  i32 first_failed_line;

  void expect(bool holds, i32 line = __builtin_LINE()) {
    ++checks;
    if (!holds && first_failed_line == 0) first_failed_line = line;
  }
};

/// `x -> scale * x + offset`. Composing these shows any change of order. The size is not a multiple
/// of four bytes, and there is no default constructor.
struct Affine {
  u16 scale;
  u16 offset;
  u16 steps;

  Affine(u32 a, u32 b, u32 count)
      : scale(static_cast<u16>(a)), offset(static_cast<u16>(b)), steps(static_cast<u16>(count)) {}
  bool operator==(const Affine&) const = default;
};

struct Compose {
  Affine operator()(const Affine& first, const Affine& second) const {
    return {u32{first.scale} * second.scale, u32{first.offset} * second.scale + second.offset,
            u32{first.steps} + second.steps};
  }
};

inline u32 scramble(i32 thread) { return (static_cast<u32>(thread + 1) * 0x9E37'79B9U) >> 7; }
inline i64 number_of(i32 thread) { return -(i64{scramble(thread)} << 20) - 1; }
inline Affine map_of(i32 thread) { return {scramble(thread) | 1, scramble(thread) >> 9, 1}; }
inline i32 vote_of(i32 thread) { return scramble(thread) % 3 == 0 ? 1 : 0; }

template <typename Value, typename Operation>
auto fold(i32 first, i32 end, Value value_of, Operation operation) {
  auto total = value_of(first);
  for (i32 thread = first + 1; thread < end; ++thread) total = operation(total, value_of(thread));
  return total;
}

inline void check_warp_operations(Findings& findings) {
  const i32 self = linear_thread_idx();
  const i32 lane = self % warp_size;
  const i32 first = self - lane;
  const i32 end = min(first + warp_size, block_threads());
  const i32 lanes = end - first;
  const Affine map = map_of(self);
  const i64 number = number_of(self);

  findings.expect(lane_id() == lane && warp_idx() == self / warp_size);
  findings.expect(warp::live_lanes() == lanes);
  findings.expect(warp::ballot(self == end - 1) == u64{1} << (lanes - 1));
  findings.expect(warp::count(vote_of(self) != 0) == fold(first, end, vote_of, Plus{}));
  findings.expect(warp::any(self == end - 1));
  findings.expect(!warp::any(false));
  findings.expect(warp::all(true));
  findings.expect(!warp::all(self != end - 1));

  findings.expect(warp::broadcast(map, lanes - 1) == map_of(end - 1));
  findings.expect(warp::shuffle(map, lanes - 1 - lane + warp_size) == map_of(end - 1 - lane));
  const u8 partner = warp::shuffle_xor(static_cast<u8>(lane), warp_size / 2);
  findings.expect((lane ^ warp_size / 2) >= lanes || partner == (lane ^ warp_size / 2));
  findings.expect(warp::shuffle_up(number, 3) == number_of(lane >= 3 ? self - 3 : self));
  findings.expect(warp::shuffle_down(number, 2) == number_of(self + 2 < end ? self + 2 : self));

  findings.expect(warp::sum(lane + 1) == lanes * (lanes + 1) / 2);
  findings.expect(warp::max(number) == fold(first, end, number_of, Max{}));
  findings.expect(warp::min(-number) == -fold(first, end, number_of, Max{}));
  findings.expect(warp::reduce(map, Compose{}) == fold(first, end, map_of, Compose{}));
  constexpr i32 group = min(warp_size, 4);
  const i32 group_first = self - self % group;
  findings.expect(warp::sum<group>(number) ==
                  fold(group_first, min(group_first + group, end), number_of, Plus{}));

  findings.expect(warp::inclusive_scan(map, Compose{}) == fold(first, self + 1, map_of, Compose{}));
  findings.expect(warp::exclusive_scan(map, map_of(first - 1), Compose{}) ==
                  fold(first - 1, self, map_of, Compose{}));
  findings.expect(warp::exclusive_scan(1) == lane);
}

/// Calls of one type follow each other directly, so that they share their shared memory.
inline void check_block_operations(Findings& findings) {
  const i32 self = linear_thread_idx();
  const i32 end = block_threads();
  const Affine map = map_of(self);
  const i64 number = number_of(self);

  findings.expect(block::sum(number) == fold(0, end, number_of, Plus{}));
  findings.expect(block::max(number) == fold(0, end, number_of, Max{}));
  findings.expect(block::broadcast(number, end - 1) == number_of(end - 1));
  findings.expect(block::broadcast(number) == number_of(0));
  findings.expect(block::min(-number) == -fold(0, end, number_of, Max{}));

  findings.expect(block::inclusive_scan(map, Compose{}) == fold(0, self + 1, map_of, Compose{}));
  findings.expect(block::exclusive_scan(map, map_of(-1), Compose{}) ==
                  fold(-1, self, map_of, Compose{}));
  findings.expect(block::reduce(map, Compose{}) == fold(0, end, map_of, Compose{}));

  for (i32 step = 1; step <= 2; ++step) findings.expect(block::exclusive_scan(step) == step * self);
  findings.expect(block::count(vote_of(self)) == fold(0, end, vote_of, Plus{}));
  findings.expect(block::any(self == end - 1));
  findings.expect(!block::any(false));
  findings.expect(block::all(true));
  findings.expect(!block::all(self != end / 2));
}

}  // namespace tenon::testing
