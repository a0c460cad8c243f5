/// \file
/// Writes a warp's rows of a tile out by ordinary stores, which can stop at any row.
#pragma once

#include <tenon/structured/atoms.hpp>
#include <tenon/structured/result_patch.hpp>

namespace tenon {
namespace detail {

/// Rounds the values of a sum from `first` on, two to a word.
template <typename T, int Count>
TN_INLINE void round_in_pairs(const auto& sum, int first, u32 (&pairs)[Count]) {
#pragma unroll
  for (int pair = 0; pair < Count; ++pair) {
    const Simd<f32, 2> two{sum[first + 2 * pair], sum[first + 2 * pair + 1]};
    pairs[pair] = cast<T>(two).template bit_cast<u32>()[0];
  }
}

/// Fills a piece from the lanes' rounded values for its columns.
template <PipelinedMatrixAtom Matrix, typename Piece>
TN_INLINE void stage_piece(Piece& piece, const u32* pairs) {
#pragma unroll
  for (int column = 0; column < Piece::columns; column += Matrix::store_columns) {
    Matrix::store(piece, column, pairs + column * Matrix::m / Matrix::threads / 2);
  }
}

}  // namespace detail

/// One warp's way out for rows that end inside a tensor, as a packed sequence's do, where the copy
/// engine would not stop. They pass through shared memory, so that they leave in whole lines.
///
/// A tile of other than `Matrix::n` columns has its sums in the order that so wide an atom would
/// give them.
template <PipelinedMatrixAtom Matrix, typename T, int Columns = Matrix::n>
class RowEpilogue {
  static_assert(sizeof(T) == 2, "store a 16-bit type");
  static constexpr int span = result_span(Columns * sizeof(T));

 public:
  static constexpr int warp_rows = Matrix::m / (Matrix::threads / warp_size);
  /// What goes through shared memory at a time. Each warp has its own.
  using Piece = SharedTile<T, warp_rows, span / sizeof(T), span>;

  TN_INLINE explicit RowEpilogue(Piece& piece) : piece_{piece} {}

  /// `rows` starts at the warp's first row. Its rows are contiguous, and start and end on multiples
  /// of 16 bytes. The first `skipped` columns, which are whole pieces, are left out.
  TN_INLINE void store(const ResultTile<T>& rows, int skipped, const auto& sum) const {
    constexpr int piece_values = Matrix::m * Piece::columns / Matrix::threads;
#pragma unroll
    for (int piece = 0; piece < Columns / Piece::columns; ++piece) {
      if (piece * Piece::columns < skipped) continue;
      u32 pairs[piece_values / 2];
      detail::round_in_pairs<T>(sum, piece * piece_values, pairs);
      detail::stage_piece<Matrix>(piece_, pairs);
      warp::barrier();
      send(rows, piece * Piece::columns);
      warp::barrier();
    }
  }

 private:
  TN_INLINE void send(const ResultTile<T>& rows, int first_column) const {
    using Elements = Simd<T, chunk_bytes / sizeof(T)>;
    constexpr int row_lanes = Piece::columns / Elements::size();
    const int column = lane_id() % row_lanes * Elements::size();
    T* const out = rows.corner + first_column + column;
#pragma unroll
    for (int top = 0; top < warp_rows; top += warp_size / row_lanes) {
      const int row = top + lane_id() / row_lanes;
      if (warp_rows * row_lanes % warp_size != 0 && row >= warp_rows) break;
      const auto chunk = Elements::load_aligned(&piece_(row, column));
      if (row < rows.rows && first_column + column < rows.columns) {
        chunk.store_aligned(out + row * rows.row_stride);
      }
    }
  }

  Piece& piece_;
};

}  // namespace tenon
