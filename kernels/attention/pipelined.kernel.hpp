/// \file
/// What the pipelined attention's planner tells its kernel.
#pragma once

#include <tenon/structured/tiling.hpp>

#include "kernels/attention/arguments.kernel.hpp"

namespace tenon::kernels::attention {

/// Fixed when the kernel is compiled, as its atoms are.
struct PipelineShape {
  int32_t consumers;  ///< Groups of threads, each of which has one atom's rows.
  int32_t depth;      ///< The width of the keys, rounded up to whole panels.
  int32_t stages;     ///< Of keys, and of values.
};

/// The order of the tiles, as two grids of entries with lanes for rows. A lane is one head of one
/// sequence, or of all if they are packed.
///
/// The leading entries go lane by lane, so that those at work together find their keys in the
/// cache. Where later rows see more keys, each is a pair of tiles, a long one and a short one of
/// the next lane, which makes them all alike. The tiles of the last lanes then follow singly, from
/// the longest to the shortest, to even out the blocks.
struct TileOrder {
  TileGrid leading, trailing;
  int32_t lanes_per_entry;  ///< Of the leading entries: 1 or 2.
  Divisor heads;

  constexpr int32_t entries() const { return leading.count() + trailing.count(); }
};

/// A tensor map's axes are columns, tokens, and one in which both of these take steps.
struct MapSteps {
  int32_t sequence, head;

  constexpr int32_t matrix(int32_t sequence_index, int32_t head_index) const {
    return sequence_index * sequence + head_index * head;
  }
};

struct PipelineWork {
  TileOrder order;
  MapSteps query, key, value;
};

}  // namespace tenon::kernels::attention
