/// \file
/// Takes the pipelined matmul's sums through their fusion to memory.
#pragma once

#include <tenon/structured.hpp>

#include "kernels/matmul/fusion.kernel.hpp"
#include "kernels/matmul/pipelined.kernel.hpp"

namespace tenon::kernels::matmul {

/// Where a tile lies. One that has moved back from an edge writes only what no other tile does.
struct TilePlace {
  ElementCoord corner;
  Position first;  ///< The first element that is its own.
  i32 bottom;      ///< The end of its matrix's rows.
};

/// One warp's part in writing tiles of `Rows` x `Columns` results.
template <typename Matrix, typename Copy, typename Fusion, PipelineShape shape, int Rows,
          int Columns>
class TileOutput {
  using Result = typename Fusion::Result;
  using Engine =
      Epilogue<Matrix, Copy, std::conditional_t<shape.maps_results, Result, bf16>, Rows, Columns>;
  static constexpr int values = Matrix::m * Columns / Matrix::threads;
  static constexpr int atom_values = Matrix::m * Matrix::n / Matrix::threads;
  /// A promoted sum may leave no registers in which the last tile could wait.
  static constexpr bool waits = shape.promoted == 0 || values * 3 / 2 + atom_values <= 200;
  /// Whether there are registers for the fusion's inputs beside the sums. Two rows share a
  /// column's.
  static constexpr bool reads_ahead = values * (1 + Fusion::is_gated + Fusion::inputs_by_element) +
                                          values / 2 * Fusion::inputs_by_column <=
                                      192;

 public:
  using Storage = typename Engine::Storage;

  TN_INLINE TileOutput(Storage& storage, const TensorMap& map, const Results& results,
                       int warp_index)
      : engine_{storage, map, warp_index}, results_{results}, warp_{warp_index} {}

  /// Sends a piece of the last tile.
  TN_INLINE void advance() { engine_.advance(); }

  /// Comes while some of the tile's products are under way, which hides the wait for its inputs.
  TN_INLINE void prepare(const TilePlace& place) {
    engine_.flush();
    if constexpr (reads_ahead) read_inputs(place);
  }

  /// A gated sum has the gates in its first half.
  TN_INLINE void store(const TilePlace& place, auto& sum) {
    const int top = place.corner.row + warp_ * Engine::warp_rows;
    if (top < place.first.row || top >= place.bottom || place.first.column >= results_.n) return;
    if constexpr (!reads_ahead) read_inputs(place);
#pragma unroll
    for (int value = 0; value < values; ++value) {
      sum[value] = Fusion::combine(results_, inputs_[value], sum[value + Fusion::is_gated * values],
                                   sum[value]);
    }
    if constexpr (shape.maps_results) {
      store_pieces(place, top, sum);
    } else {
      store_each(place, sum);
    }
  }

 private:
  TN_INLINE Position position(const TilePlace& place, int value) const {
    const u32 thread = warp_ * warp_size + lane_id();
    const Position at = Matrix::position(thread % Matrix::threads, value % atom_values);
    return {place.corner.row + static_cast<int>(thread / Matrix::threads) * Matrix::m + at.row,
            place.corner.column + value / atom_values * Matrix::n + at.column};
  }

  /// Sums past an edge borrow the inputs of the last that exist. With no branch between them, all
  /// the loads wait for memory together.
  TN_INLINE void read_inputs(const TilePlace& place) {
#pragma unroll
    for (int value = 0; value < values; ++value) {
      const Position at = position(place, value);
      const Element element{place.corner.batch, min(at.row, place.bottom - 1),
                            min(at.column, static_cast<int>(results_.n) - 1)};
      inputs_[value] = Fusion::read(results_, element);
    }
  }

  TN_INLINE void store_pieces(const TilePlace& place, int top, const auto& sum) {
    const auto [batch, row, column] = place.corner;
    const int skipped = place.first.column - column;
    // The engine stops only at the edges of the whole result.
    if (shape.is_grouped && top + Engine::warp_rows > place.bottom) {
      const ResultTile<Result> rows{result_address<Fusion>(results_, {batch, top, column}),
                                    results_.c.row_stride, 1, place.bottom - top,
                                    static_cast<int>(results_.n) - column};
      return engine_.store_rows(rows, skipped, sum);
    }
    const ElementCoord corner{shape.is_grouped ? 0 : batch, row, column};
    if constexpr (waits) {
      engine_.store_from(corner, skipped, sum);
    } else {
      engine_.send_from(corner, skipped, sum);
    }
  }

  TN_INLINE void store_each(const TilePlace& place, const auto& sum) const {
#pragma unroll
    for (int value = 0; value < values; ++value) {
      const auto [row, column] = position(place, value);
      if (row >= place.bottom || column < place.first.column || column >= results_.n) continue;
      *result_address<Fusion>(results_, {place.corner.batch, row, column}) =
          cast<Result>(sum[value]);
    }
  }

  Engine engine_;
  const Results& results_;
  int warp_;
  typename Fusion::Inputs inputs_[values];
};

}  // namespace tenon::kernels::matmul
