/// \file
/// How a masked tensor remembers where its data ends.
#pragma once

#include <tenon/device/math/basic.hpp>
#include <tenon/device/scalar.hpp>

namespace tenon::detail {

struct NoEdges {};

/// Along each mode, coordinate `c` is `c * step` elements on from the tensor's first, and `room`
/// elements exist from there. Everything but `room` is a constant once the code is inlined.
template <i32 Rank>
struct Edges {
  struct Edge {
    i64 room;
    i64 step = 1;
    bool has_lanes = false;  ///< Whether vectors lie along this mode.

    /// How many lanes of the element at `coordinate` exist. It may be below 0 or above `width`.
    constexpr i64 lanes_at(i64 coordinate, i32 width) const {
      const i64 left = room - coordinate * step;
      if (has_lanes) return left;
      return left > 0 ? width : 0;
    }
  };

  Edge along[Rank];
  /// Whether the coordinates that `slice` has fixed are inside.
  bool inside = true;

  /// Keeps `count` coordinates from `first` on.
  constexpr void keep_run(i32 mode, i64 first, i64 count) {
    Edge& edge = along[mode];
    edge.room = clamp(edge.room - first * edge.step, i64{0}, count * edge.step);
  }

  /// Keeps every `period`th coordinate from `first` on.
  constexpr void keep_every(i32 mode, i64 first, i64 period) {
    Edge& edge = along[mode];
    edge.room -= first * edge.step;
    edge.step *= period;
  }

  constexpr void group_lanes(i32 mode, i32 width) {
    along[mode].step *= width;
    along[mode].has_lanes = width > 1;
  }

  constexpr Edges<Rank - 1> without(i32 mode, i64 coordinate) const {
    Edges<Rank - 1> rest{};
    for (i32 i = 0; i + 1 < Rank; ++i) {
      const Edge& edge = along[i < mode ? i : i + 1];
      rest.along[i] = {edge.room, edge.step, edge.has_lanes};
    }
    rest.inside = inside && along[mode].lanes_at(coordinate, 1) > 0;
    return rest;
  }

  /// How many lanes exist of the element at `coordinate`: 0 to `width`.
  constexpr i32 lanes_at(const i64 (&coordinate)[Rank], i32 width) const {
    i64 lanes = inside ? width : 0;
    for (i32 i = 0; i < Rank; ++i) lanes = min(lanes, along[i].lanes_at(coordinate[i], width));
    return static_cast<i32>(max(lanes, i64{0}));
  }
};

}  // namespace tenon::detail
