/// \file
/// Turns the pipelined attention's sums into means, stores them, and repairs those that are
/// spoiled.
#pragma once

#include <tenon/structured/chained_atom.hpp>
#include <tenon/structured/row_epilogue.hpp>

#include "kernels/attention/repair.kernel.hpp"
#include "kernels/attention/softmax.kernel.hpp"

namespace tenon::kernels::attention {

/// How a warp holds its rows of a sum of `Matrix`.
template <typename Matrix>
using SumSpread = Spread<Matrix::m * Matrix::n / Matrix::threads, Matrix::n, Matrix::position>;

template <typename Form, ChainedMatrixAtom Matrix>
class RowStore {
  using T = typename Form::Element;
  using Sums = SumSpread<Matrix>;
  using Out = RowEpilogue<Matrix, T>;

 public:
  static constexpr int warp_rows = Out::warp_rows;
  using Piece = typename Out::Piece;

  /// For the rows from `first_row` on of each tile.
  TN_INLINE RowStore(Piece& piece, i32 first_row) : out_{piece}, first_row_{first_row} {}

  /// Returns whether any of this lane's rows may have been spoiled.
  TN_INLINE bool store(const Tile& tile, const typename Matrix::Fragment& sums,
                       const std::array<Weights<f32>, Sums::slots>& weights) const {
    f32 normalizers[Sums::slots];
#pragma unroll
    for (int slot = 0; slot < Sums::slots; ++slot) normalizers[slot] = weights[slot].normalizer();
    f32 means[Sums::values];
    f32 probes[Sums::slots] = {};
    Sums::for_each([&](int value, int slot, int) {
      means[value] = sums[value] * normalizers[slot];
      probes[slot] += means[value];
    });

    const Arguments& arguments = tile.arguments;
    T* const corner = tile.row_of<T>(arguments.out, tile.row(0)) + first_row_ * arguments.out.token;
    out_.store(
        {corner, arguments.out.token, 1, tile.rows.size() - first_row_, arguments.value_width}, 0,
        means);

    bool is_spoiled = false;
#pragma unroll
    for (int slot = 0; slot < Sums::slots; ++slot) {
      is_spoiled |= may_be_spoiled(probes[slot], weights[slot]);
    }
    return is_spoiled;
  }

  /// Computes again those of the rows that it stored which are not finite.
  TN_INLINE void repair(const Tile& tile) const {
    const Arguments& arguments = tile.arguments;
    for (i32 row = first_row_; row < min(first_row_ + warp_rows, tile.rows.size()); ++row) {
      const T* const out = tile.row_of<T>(arguments.out, tile.row(row));
      bool is_finite = true;
      for (i32 column = lane_id(); column < arguments.value_width; column += warp_size) {
        is_finite &= isfinite(out[column]);
      }
      if (!warp::all(is_finite)) repair_row<Form, Matrix::n>(tile, row, {0, unbounded});
    }
  }

 private:
  Out out_;
  i32 first_row_;
};

}  // namespace tenon::kernels::attention
