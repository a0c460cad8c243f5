/// \file
/// Writes finished tiles out, behind the multiplication of the next one.
#pragma once

#include <array>
#include <utility>

#include <tenon/structured/row_epilogue.hpp>

namespace tenon {

/// Where an element lies in a batch of matrices.
struct ElementCoord {
  i32 batch, row, column;
};

/// One warp's way out for its rows of each tile, as 16-bit `T`.
///
/// `store` only rounds the sum into registers, so the matrix units can start on the next tile at
/// once. Each `advance` then sends one piece through shared memory to the copy engine. That also
/// spreads out the writes of blocks that all finish together.
///
/// The map's tile is a `Piece`, with its span as the swizzle. Its rows must be multiples of 16
/// bytes, or have padding up to one. A tile of other than `Matrix::n` columns has its sums in the
/// order that so wide an atom would give them.
template <PipelinedMatrixAtom Matrix, BulkCopyAtom Copy, typename T, int TileRows,
          int Columns = Matrix::n>
class Epilogue {
  using Fragment = typename Matrix::Fragment;
  using Rows = RowEpilogue<Matrix, T, Columns>;

 public:
  static constexpr int warp_rows = Rows::warp_rows;
  using Piece = typename Rows::Piece;

  /// For each warp, a piece that it writes and one that the engine reads.
  struct Storage {
    Piece staging[TileRows / warp_rows][2];
  };

  /// `warp_index` counts the consumer warps alone.
  TN_INLINE Epilogue(Storage& storage, const TensorMap& map, int warp_index)
      : staging_{storage.staging[warp_index]}, map_{map}, warp_{warp_index} {
    Copy::prefetch(map);
  }

  Epilogue(const Epilogue&) = delete;

  TN_INLINE ~Epilogue() {
    flush();
    if (Copy::elect()) Copy::template wait_for_stores<0>();
  }

  TN_INLINE void store(TileCoord tile, const Fragment& sum) {
    static_assert(Columns <= Matrix::n, "give store_from the sums of a tile wider than the atom");
    store_from({tile.batch, tile.row * TileRows, tile.column * Columns}, 0, sum);
  }

  /// The same for a tile whose first element is anywhere. It leaves out the first `skipped`
  /// columns, which are whole pieces.
  TN_INLINE void store_from(ElementCoord corner, int skipped, const auto& sum) {
    flush();
    round(corner, skipped, sum);
    next_piece_ = skipped / Piece::columns;
  }

  /// The same, but it sends all the pieces now, for a kernel that cannot spare registers for them.
  TN_INLINE void send_from(ElementCoord corner, int skipped, const auto& sum) {
    flush();
    round(corner, skipped, sum);
    for_each_piece([&](auto piece) {
      if (piece * Piece::columns >= skipped) send([&](Piece& staged) { stage(staged, piece); });
    });
  }

  /// Stores this warp's rows now, as a `RowEpilogue` does, where they end before the map's do.
  TN_INLINE void store_rows(const ResultTile<T>& rows, int skipped, const auto& sum) {
    flush();
    Rows{free_piece()}.store(rows, skipped, sum);
  }

  /// Stores `fuse(value, ElementCoord)` in place of each value. It is called before rounding, and
  /// only for elements within `rows` x `columns`.
  TN_INLINE void store(TileCoord tile, Fragment sum, int rows, int columns, auto fuse) {
    const int thread = warp_ * warp_size + lane_id();
    const int top = tile.row * TileRows + thread / Matrix::threads * Matrix::m;
#pragma unroll
    for (int value = 0; value < 2 * pairs; ++value) {
      const Position at = Matrix::position(thread % Matrix::threads, value);
      const ElementCoord element{tile.batch, top + at.row, tile.column * Columns + at.column};
      if (element.row < rows && element.column < columns) sum[value] = fuse(sum[value], element);
    }
    store(tile, sum);
  }

  /// Sends the next piece of the stored tile, if any is left.
  TN_INLINE void advance() {
    if (next_piece_ == pieces) return;
    // Registers cannot be indexed at run time, so each piece has its own code.
    send([&](Piece& staged) {
      for_each_piece([&](auto piece) {
        if (next_piece_ == piece) stage(staged, piece);
      });
    });
    ++next_piece_;
  }

  /// Sends all that is left, which frees the registers that held it.
  TN_INLINE void flush() {
    while (next_piece_ != pieces) advance();
    // The compiler cannot tell that nothing reads the old values again.
#pragma unroll
    for (u32& pair : rounded_) pair = 0;
  }

 private:
  static constexpr int pieces = Columns / Piece::columns;
  static constexpr int pairs = Matrix::m * Columns / Matrix::threads / 2;

  TN_INLINE static void for_each_piece(auto visit) {
    [&]<int... piece>(std::integer_sequence<int, piece...>) {
      (visit(std::integral_constant<int, piece>{}), ...);
    }(std::make_integer_sequence<int, pieces>{});
  }

  TN_INLINE void round(ElementCoord corner, int skipped, const auto& sum) {
    detail::round_in_pairs<T>(sum, 0, rounded_);
    corner_ = {corner.column + skipped, corner.row + warp_ * warp_rows, corner.batch};
  }

  /// Waits for the one of the two that the engine read longer ago.
  TN_INLINE Piece& free_piece() const {
    if (Copy::elect()) Copy::template wait_for_stores<1>();
    warp::barrier();
    return staging_[side_];
  }

  TN_INLINE void send(auto write) {
    Piece& staged = free_piece();
    write(staged);
    Copy::publish_writes();
    warp::barrier();
    if (Copy::elect()) Copy::store(map_, corner_, staged.bytes);
    corner_[0] += Piece::columns;
    side_ ^= 1;
  }

  TN_INLINE void stage(Piece& staged, int piece) {
    detail::stage_piece<Matrix>(staged, &rounded_[piece * pairs / pieces]);
  }

  Piece* staging_;
  const TensorMap& map_;
  int warp_;
  u32 rounded_[pairs];
  MapCoord corner_{};
  int next_piece_ = pieces;
  int side_ = 0;
};

}  // namespace tenon
