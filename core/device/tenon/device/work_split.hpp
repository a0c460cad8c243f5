/// \file
/// How the algorithms share elements out among the threads of any grid.
#pragma once

#include <tenon/device/operand.hpp>

namespace tenon::detail {

TN_INLINE i64 grid_blocks() {
  const Index3<i32> extent = grid_dim();
  return i64{extent.x} * extent.y * extent.z;
}

TN_INLINE i64 linear_block_idx() {
  const Index3<i32> extent = grid_dim();
  const Index3<i32> block = block_idx();
  return (i64{block.z} * extent.y + block.y) * extent.x + block.x;
}

/// Numbers the chunks of `Width` elements in a shape, row by row. A row's last may be short.
template <i32 Width, i32 Rank>
class Chunks {
 public:
  TN_INLINE explicit Chunks(const Point<Rank>& extents)
      : extents_(extents), in_row_((static_cast<u64>(extents.last()) + Width - 1) / Width) {}

  TN_INLINE i64 in_row() const { return in_row_; }

  TN_INLINE i64 count() const {
    i64 count = in_row_;
    for (i32 axis = 0; axis + 1 < Rank; ++axis) count *= extents_.along[axis];
    return count;
  }

  /// Where a chunk starts.
  TN_INLINE Point<Rank> start(i64 chunk) const {
    Point<Rank> at;
    u64 rest = chunk;
#pragma unroll
    for (i32 axis = Rank - 1; axis > 0; --axis) {
      const u64 extent = axis == Rank - 1 ? in_row_ : extents_.along[axis];
      at.along[axis] = rest % extent;
      rest /= extent;
    }
    at.along[0] = rest;
    at.last() *= Width;
    return at;
  }

  /// How many elements the chunk at `at` has.
  TN_INLINE i32 length(const Point<Rank>& at) const {
    return static_cast<i32>(min(extents_.last() - at.last(), i64{Width}));
  }

  /// Gives each thread of the grid one consecutive share, which suits a core with a cache of its
  /// own. Calls `visit(at, end)` for the part of it in each row, which runs up to column `end`.
  template <typename Visit>
  TN_INLINE void for_each_run(const Visit& visit) const {
    const i64 total = count();
    const i64 threads = grid_blocks() * block_threads();
    const i64 thread = linear_block_idx() * block_threads() + linear_thread_idx();
    const i64 share = total / threads;
    const i64 extra = total % threads;
    i64 left = share + (thread < extra ? 1 : 0);
    if (left == 0) return;
    for (Point<Rank> at = start(thread * share + min(thread, extra)); left > 0; next_row(at)) {
      const i64 chunks = min(left, in_row_ - at.last() / Width);
      visit(at, min(at.last() + chunks * Width, extents_.last()));
      left -= chunks;
    }
  }

 private:
  TN_INLINE void next_row(Point<Rank>& at) const {
    at.last() = 0;
#pragma unroll
    for (i32 axis = Rank - 2; axis >= 0; --axis) {
      if (++at.along[axis] < extents_.along[axis]) return;
      at.along[axis] = 0;
    }
  }

  Point<Rank> extents_;
  i64 in_row_;
};

}  // namespace tenon::detail
