// A tiled matmul that needs nothing but shared memory and barriers.
#include "kernels/matmul/portable.kernel.hpp"

#include <tenon/device.hpp>

namespace tenon::kernels::portable_matmul {

/// `depth` elements of each of `lines` lines, stored across the lines, so that a thread reads its
/// neighbouring lines in one access. The padding spreads the writes over the memory's banks.
template <typename Sum, int lines>
struct alignas(16) SharedTile {
  static constexpr int pitch = lines + 4;
  Sum values[depth * pitch];
};

/// One thread's share of moving an operand to shared memory, `depth` at a time. The values wait in
/// registers, so the next tile is on its way while the block multiplies this one.
template <typename T, typename Sum, int lines>
class TileFeed {
 public:
  TN_INLINE TileFeed(const T* first_line, const Strides& strides, i64 lines_left)
      : matrix_{first_line}, tile_stride_{depth * strides.along_line} {
    // Neighbouring threads take elements that are neighbours in memory.
    const int thread = thread_idx().x;
    const bool along = __builtin_labs(strides.along_line) <= __builtin_labs(strides.line);
    const int line = along ? thread / depth : thread % lines;
    const int line_step = along ? threads / depth : 0;
    position_ = along ? thread % depth : thread / lines;
    position_step_ = along ? 0 : threads / lines;
    offset_ = line * strides.line + position_ * strides.along_line;
    offset_step_ = line_step * strides.line + position_step_ * strides.along_line;
    slot_ = position_ * pitch + line;
    slot_step_ = position_step_ * pitch + line_step;
    const int present = at_most(lines_left, lines) - line;
    in_range_ = present <= 0 ? 0 : along ? ceil_div(present, threads / depth) : count;
  }

  /// Reads the next tile, with zeros past the matrix's edges.
  TN_INLINE void fetch(i64 k_left) {
    const int present = at_most(k_left, depth) - position_;
    int wanted = present <= 0 ? 0 : in_range_;
    if (position_step_ != 0) wanted = at_most(wanted, ceil_div(present, threads / lines));
#pragma unroll
    for (int i = 0; i < count; ++i) {
      values_[i] = i < wanted ? matrix_[offset_ + i * offset_step_] : T{};
    }
    offset_ += tile_stride_;
  }

  TN_INLINE void store(SharedTile<Sum, lines>& tile) const {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      tile.values[slot_ + i * slot_step_] = static_cast<Sum>(values_[i]);
    }
  }

 private:
  static constexpr int count = lines * depth / threads;
  static constexpr int pitch = SharedTile<Sum, lines>::pitch;

  TN_INLINE static int at_most(i64 value, int limit) {
    return value < limit ? static_cast<int>(value) : limit;
  }

  const T* matrix_;
  i64 tile_stride_, offset_, offset_step_;
  int position_, position_step_;  // Along the line, within a tile.
  int slot_, slot_step_;
  int in_range_;  // How many of this thread's elements are on lines that exist.
  T values_[count];
};

/// The line of the block's tile that is number `i` of a thread's `share`. A thread's lines come in
/// runs of up to four, which it reads at once, and the runs of the `peers` threads interleave.
template <int share, int peers>
TN_INLINE int line_of(int thread, int i) {
  constexpr int run = share < 4 ? share : 4;
  return i / run * (run * peers) + thread * run + i % run;
}

/// Each thread sums `share` x `share` elements of `c`. The grid may be of any size.
template <typename T, typename Sum, int share>
TN_KERNEL TN_LAUNCH_BOUNDS(threads, 1) void multiply(const T* a, const T* b, T* c,
                                                     const Sizes& sizes) {
  constexpr int rows = thread_rows * share;
  constexpr int columns = thread_columns * share;
  TN_SHARED SharedTile<Sum, rows> a_tile;
  TN_SHARED SharedTile<Sum, columns> b_tile;
  static_assert(sizeof a_tile + sizeof b_tile <= 16 * 1024);

  const int thread_row = static_cast<u32>(thread_idx().x) / thread_columns;
  const int thread_column = static_cast<u32>(thread_idx().x) % thread_columns;
  const i64 tiles_across = ceil_div(sizes.n, i64{columns});
  const i64 tiles_per_matrix = ceil_div(sizes.m, i64{rows}) * tiles_across;

  for (i64 tile = block_idx().x; tile < sizes.batch * tiles_per_matrix; tile += grid_dim().x) {
    const i64 matrix = tile / tiles_per_matrix;
    const i64 top = tile % tiles_per_matrix / tiles_across * rows;
    const i64 left = tile % tiles_per_matrix % tiles_across * columns;
    TileFeed<T, Sum, rows> a_feed{a + matrix * sizes.a.batch + top * sizes.a.line, sizes.a,
                                  sizes.m - top};
    TileFeed<T, Sum, columns> b_feed{b + matrix * sizes.b.batch + left * sizes.b.line, sizes.b,
                                     sizes.n - left};
    a_feed.fetch(sizes.k);
    b_feed.fetch(sizes.k);

    Sum sums[share][share] = {};
    for (i64 k_left = sizes.k; k_left > 0; k_left -= depth) {
      a_feed.store(a_tile);
      b_feed.store(b_tile);
      barrier();
      a_feed.fetch(k_left - depth);
      b_feed.fetch(k_left - depth);
#pragma unroll 4
      for (int step = 0; step < depth; ++step) {
        const Sum* a_values = a_tile.values + step * a_tile.pitch;
        const Sum* b_values = b_tile.values + step * b_tile.pitch;
#pragma unroll
        for (int i = 0; i < share; ++i) {
#pragma unroll
          for (int j = 0; j < share; ++j) {
            sums[i][j] += a_values[line_of<share, thread_rows>(thread_row, i)] *
                          b_values[line_of<share, thread_columns>(thread_column, j)];
          }
        }
      }
      barrier();
    }

    T* const result = c + matrix * sizes.c.batch;
#pragma unroll
    for (int i = 0; i < share; ++i) {
      const i64 row = top + line_of<share, thread_rows>(thread_row, i);
#pragma unroll
      for (int j = 0; j < share; ++j) {
        const i64 column = left + line_of<share, thread_columns>(thread_column, j);
        if (row < sizes.m && column < sizes.n) {
          result[row * sizes.c.line + column * sizes.c.along_line] = static_cast<T>(sums[i][j]);
        }
      }
    }
  }
}

}  // namespace tenon::kernels::portable_matmul
