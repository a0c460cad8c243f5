/// \file
/// Deals tiles in a `TileScheduler`'s order, but evens out their different lengths.
#pragma once

#include <tenon/structured/tile_scheduler.hpp>

#include "kernels/attention/pipelined.kernel.hpp"
#include "kernels/attention/tile.kernel.hpp"

namespace tenon::kernels::attention {

/// A tile has one head, and all its keys.
inline constexpr Tiling unstacked{};

/// One block's tiles of `Height` rows. The entries of a `TileOrder` go to the blocks forwards and
/// then backwards, so that one which got a longer entry gets a shorter one next.
template <int Height>
class Schedule {
 public:
  TN_INLINE Schedule(const Arguments& arguments, const TileOrder& order)
      : arguments_{arguments}, order_{order} {}

  /// The next tile, or at the end one with no rows.
  TN_INLINE Tile next() {
    while (true) {
      const i32 entry = round_start_ + place_;
      const bool exists = entry < order_.entries();
      Tile tile = tile_of(min(entry, order_.entries() - 1));
      if (!exists) tile.rows = {0, 0};
      advance(entry);
      if (!exists || tile.rows.size() > 0) return tile;
    }
  }

 private:
  TN_INLINE Tile tile_of(i32 entry) const {
    const bool leads = entry < order_.leading.count();
    const TileScheduler grid{leads ? order_.leading : order_.trailing, {}, 0, 1};
    const TileCoord at = grid.tile_in(leads ? entry : entry - order_.leading.count());
    const i32 lane = leads ? at.row * order_.lanes_per_entry + part_
                           : order_.leading.rows * order_.lanes_per_entry + at.row;
    const i32 slot = part_ == 0 ? order_.leading.columns - 1 - at.column : at.column;
    return Tile(arguments_, unstacked, Height, lane / order_.heads, lane % order_.heads, slot);
  }

  TN_INLINE void advance(i32 entry) {
    if (entry < order_.leading.count() && ++part_ < order_.lanes_per_entry) return;
    part_ = 0;
    round_start_ += blocks_;
    place_ = blocks_ - 1 - place_;
  }

  const Arguments& arguments_;
  const TileOrder& order_;
  i32 blocks_ = grid_dim().x;
  i32 place_ = block_idx().x;
  i32 round_start_ = 0;
  i32 part_ = 0;
};

}  // namespace tenon::kernels::attention
