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

/// A thread's `share` x `share` sums. Its rows, and its columns, come in runs of up to four that it
/// reads in one access. The runs of the block's threads interleave, so those reads do not conflict.
template <typename Sum, int share>
class ThreadTile {
 public:
  template <typename ATile, typename BTile>
  TN_INLINE void accumulate(const ATile& a, const BTile& b) {
#pragma unroll 4
    for (int step = 0; step < depth; ++step) {
      Run a_runs[runs];
      Run b_runs[runs];
#pragma unroll
      for (int i = 0; i < runs; ++i) {
        a_runs[i] = Run::template load<alignment>(a.values + step * a.pitch + row(i * run));
        b_runs[i] = Run::template load<alignment>(b.values + step * b.pitch + column(i * run));
      }
#pragma unroll
      for (int i = 0; i < share; ++i) {
#pragma unroll
        for (int j = 0; j < runs; ++j) sums_[i][j] += a_runs[i / run][i % run] * b_runs[j];
      }
    }
  }

  /// `corner` is the first element of the block's tile.
  template <typename T>
  TN_INLINE void store(T* corner, const Strides& strides, i64 rows_left, i64 columns_left) const {
#pragma unroll
    for (int i = 0; i < share; ++i) {
      if (row(i) >= rows_left) return;
#pragma unroll
      for (int j = 0; j < share; ++j) {
        if (column(j) >= columns_left) break;
        corner[row(i) * strides.line + column(j) * strides.along_line] =
            cast<T>(sums_[i][j / run][j % run]);
      }
    }
  }

 private:
  static constexpr int run = share < 4 ? share : 4;
  static constexpr int runs = share / run;
  static constexpr int alignment = run == 4 ? 16 : sizeof(Sum);
  using Run = Simd<Sum, run>;

  TN_INLINE static int row(int i) {
    return (i / run * thread_rows + u32(thread_idx().x) / thread_columns) * run + i % run;
  }
  TN_INLINE static int column(int j) {
    return (j / run * thread_columns + u32(thread_idx().x) % thread_columns) * run + j % run;
  }

  Run sums_[share][runs] = {};
};

/// Blocks take tiles of `c` in turn, so the grid may be of any size.
template <typename T, typename Sum, int share>
TN_KERNEL TN_LAUNCH_BOUNDS(threads, 1) void multiply(const T* a, const T* b, T* c,
                                                     const Sizes& sizes) {
  constexpr int rows = thread_rows * share;
  constexpr int columns = thread_columns * share;
  TN_SHARED SharedTile<Sum, rows> a_tile;
  TN_SHARED SharedTile<Sum, columns> b_tile;
  static_assert(sizeof a_tile + sizeof b_tile <= 16 * 1024);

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

    ThreadTile<Sum, share> sums;
    for (i64 k_left = sizes.k; k_left > 0; k_left -= depth) {
      a_feed.store(a_tile);
      b_feed.store(b_tile);
      barrier();
      a_feed.fetch(k_left - depth);
      b_feed.fetch(k_left - depth);
      sums.accumulate(a_tile, b_tile);
      barrier();
    }
    sums.store(c + matrix * sizes.c.batch + top * sizes.c.line + left * sizes.c.along_line, sizes.c,
               sizes.m - top, sizes.n - left);
  }
}

}  // namespace tenon::kernels::portable_matmul
