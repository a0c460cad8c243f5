/// \file
/// How a masked tensor remembers where its data ends.
#pragma once

#include <tenon/device/tuple.hpp>

namespace tenon::detail {

struct NoEdges {};

/// Along one mode, coordinate `c` is `c * step` elements on from the tensor's first, and `room`
/// elements exist from there. All but `room` is a constant once the code is inlined.
template <typename Index>
struct Edge {
  Index room;
  Index step = 1;
  bool has_lanes = false;  ///< Whether vectors lie along this mode.
};

/// What a tile of `Extents` counts its room in. A GPU compares 32 bits in half the time.
template <typename... Extents>
using TileIndex =
    std::conditional_t<((is_static<Extents> && constant_product<Extents> <= 4096) && ...), i32,
                       i64>;

template <i32 Rank, typename Index = i64>
struct Edges {
  Edge<Index> along[Rank];
  /// Whether the coordinates that `slice` has fixed are inside.
  bool inside = true;

  static constexpr Edges around(const Point<Rank>& extents) {
    Edges edges{};
    for (i32 i = 0; i < Rank; ++i) edges.along[i].room = extents.along[i];
    return edges;
  }

  /// The edges of the tile of `extents` at `position` among its like.
  template <typename NewIndex>
  constexpr Edges<Rank, NewIndex> of_tile(const Point<Rank>& position,
                                          const Point<Rank>& extents) const {
    Edges<Rank, NewIndex> tile{.along = {}, .inside = inside};
    for (i32 i = 0; i < Rank; ++i) {
      tile.inside &= position.along[i] >= 0;
      const i64 span = extents.along[i] * along[i].step;
      const i64 left = along[i].room - position.along[i] * span;
      const i64 room = left < 0 ? 0 : (left < span ? left : span);
      tile.along[i] = {static_cast<NewIndex>(room), static_cast<NewIndex>(along[i].step),
                       along[i].has_lanes};
    }
    return tile;
  }

  /// Keeps the coordinates that are whole `periods` on from `first`.
  constexpr void keep_every(const Point<Rank>& first, const Point<Rank>& periods) {
    for (i32 i = 0; i < Rank; ++i) {
      along[i].room -= static_cast<Index>(first.along[i]) * along[i].step;
      along[i].step *= static_cast<Index>(periods.along[i]);
    }
  }

  constexpr void group_lanes(const Point<Rank>& widths) {
    for (i32 i = 0; i < Rank; ++i) {
      along[i].step *= static_cast<Index>(widths.along[i]);
      along[i].has_lanes = widths.along[i] > 1;
    }
  }

  constexpr Edges<Rank - 1, Index> without(i32 mode, i64 coordinate) const {
    Edges<Rank - 1, Index> rest{};
    for (i32 i = 0; i + 1 < Rank; ++i) rest.along[i] = along[i < mode ? i : i + 1];
    rest.inside = inside && coordinate >= 0 && coordinate * along[mode].step < along[mode].room;
    return rest;
  }

  /// How many lanes exist of the value at `coordinate`: 0 to `width`.
  constexpr i32 lanes_at(const i64 (&coordinate)[Rank], i32 width) const {
    bool exists = inside;
    Index lanes = width;
    for (i32 i = 0; i < Rank; ++i) {
      const Index start = static_cast<Index>(coordinate[i]) * along[i].step;
      exists &= coordinate[i] >= 0 && start < along[i].room;
      if (along[i].has_lanes && along[i].room - start < width) lanes = along[i].room - start;
    }
    return exists ? static_cast<i32>(lanes) : 0;
  }
};

}  // namespace tenon::detail
