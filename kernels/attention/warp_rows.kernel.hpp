/// \file
/// A warp's rows of an attention on a `RegisterMatrixAtom`. Whatever the atom does not let its
/// lanes do in registers, they do in shared memory.
#pragma once

#include <tenon/structured/warp_sum.hpp>

#include "kernels/attention/repair.kernel.hpp"
#include "kernels/attention/softmax.kernel.hpp"
#include "kernels/attention/staged.kernel.hpp"

namespace tenon::kernels::attention {

/// A `WarpSum`'s values, fragment after fragment.
template <typename Atom, int Columns>
constexpr Position in_fragments(int lane, int value) {
  constexpr int values = Atom::Fragment::size();
  constexpr int across = Columns / Atom::n;
  const Position at = Atom::position(lane, value % values);
  return {value / values / across * Atom::m + at.row,
          value / values % across * Atom::n + at.column};
}

/// An atom's rows of `Columns` columns, where each lane has a run of one row.
template <typename Atom, int Columns>
constexpr Position in_runs(int lane, int value) {
  return {lane % Atom::m, lane / Atom::m * (Atom::m * Columns / warp_size) + value};
}

template <typename Atom, int Columns>
using Runs = Spread<Atom::m * Columns / warp_size, Columns, in_runs<Atom, Columns>>;

/// With opaque fragments, a warp has only one atom's rows.
template <typename Form, RegisterMatrixAtom Atom, StagedShape shape>
class WarpRows {
  using T = typename Form::Element;
  using Products = WarpSum<Atom, shape.warp_rows, shape.step>;
  using Sums = WarpSum<Atom, shape.warp_rows, shape.warp_columns()>;
  static constexpr bool is_known = KnownFragments<Atom>;
  static constexpr int score_count = shape.warp_rows * shape.step / warp_size;
  using Scores = decltype([] {
    if constexpr (KnownFragments<Atom>) {
      return Spread<score_count, shape.step, in_fragments<Atom, shape.step>>{};
    } else {
      return Runs<Atom, shape.step>{};
    }
  }());
  using Softmax = RunningSoftmax<Form, Scores>;
  static_assert(is_known || shape.warp_rows == Atom::m);

  struct Detour {
    StagedA<Atom, shape.warp_rows, shape.step, Major::k> weights;
    alignas(chunk_bytes) f32 scores[is_known ? 1 : Atom::m][shape.step + float_padding];
  };

 public:
  /// One for each warp, while it works.
  using Scratch = std::conditional_t<fragment::sum_feeds_a<Atom>, u8, Detour>;
  /// One for each warp, while it writes. The padding of each row holds its `Weights`.
  struct Exit {
    alignas(chunk_bytes) f32 rows[Atom::m][shape.warp_columns() + float_padding];
  };

  /// `corner` is the warp's first row in the tile, and its first column of the values.
  TN_INLINE WarpRows(const Tile& tile, Position corner, Scratch& scratch)
      : tile_{tile},
        corner_{corner},
        scratch_{scratch},
        softmax_{tile, corner.row},
        sums_{{0, corner.column}} {}

  TN_INLINE void advance(const auto& queries, const auto& keys, const auto& values, i32 first_key) {
    Products products{{corner_.row, 0}};
    products.accumulate(queries, keys);
    f32 scores[score_count];
    read(scores, products);
    rescale(softmax_.weigh(tile_, first_key, scores));
    if constexpr (fragment::sum_feeds_a<Atom>) {
      Scores::for_each([&](int value, int, int) { element(products, value) = scores[value]; });
      add_from_registers(products, values);
    } else {
      Scores::for_each([&](int value, int slot, int column) {
        *scratch_.weights.address(Scores::row(slot), Scores::first_column() + column) =
            cast<T>(scores[value]);
      });
      warp::barrier();
      sums_.accumulate(scratch_.weights, values);
    }
  }

  TN_INLINE void finish(Exit& exit, Range keys) const {
    constexpr int columns = shape.warp_columns();
    const auto weights = softmax_.weights(tile_);
    u64 spoiled_rows = 0;
#pragma unroll
    for (int i = 0; i < Sums::fragment_rows; ++i) {
#pragma unroll
      for (int j = 0; j < Sums::fragment_columns; ++j) {
        fragment::store<Atom>(sums_.fragments[i][j], &exit.rows[0][j * Atom::n],
                              std::size(exit.rows[0]));
      }
#pragma unroll
      for (int slot = 0; slot < Scores::slots; ++slot) {
        if (Scores::row(slot) / Atom::m != i || Scores::first_column() != 0) continue;
        exit.rows[Scores::row(slot) % Atom::m][columns] = weights[slot].most;
        exit.rows[Scores::row(slot) % Atom::m][columns + 1] = weights[slot].total;
      }
      warp::barrier();
      if (write_rows(exit, corner_.row + i * Atom::m)) {
        spoiled_rows |= u64{1} << (i * Atom::m + lane_id() % Atom::m);
      }
      warp::barrier();
    }
    if (!warp::any(spoiled_rows != 0)) return;
    for (i32 row = 0; row < shape.warp_rows; ++row) {
      if (!warp::any((spoiled_rows >> row) % 2 == 1)) continue;
      repair_row<Form, columns>(tile_, corner_.row + row, keys, corner_.column);
    }
  }

 private:
  template <typename Sum>
  TN_INLINE static f32& element(Sum& sum, int value) {
    const int index = value / Atom::Fragment::size();
    return sum.fragments[index / Sum::fragment_columns][index % Sum::fragment_columns]
                        [value % Atom::Fragment::size()];
  }

  TN_INLINE void read(f32 (&scores)[score_count], Products& products) {
    if constexpr (is_known) {
      Scores::for_each([&](int value, int, int) { scores[value] = element(products, value); });
    } else {
#pragma unroll
      for (int j = 0; j < Products::fragment_columns; ++j) {
        fragment::store<Atom>(products.fragments[0][j], &scratch_.scores[0][j * Atom::n],
                              std::size(scratch_.scores[0]));
      }
      warp::barrier();
      Scores::for_each([&](int value, int, int column) {
        scores[value] = scratch_.scores[Scores::row(0)][Scores::first_column() + column];
      });
      warp::barrier();
    }
  }

  TN_INLINE void rescale(const typename Softmax::PerRow& factors) {
    if (!Softmax::changes_sums(factors)) return;
    if constexpr (is_known) {
      constexpr int columns = shape.warp_columns();
      Spread<shape.warp_rows * columns / warp_size, columns, in_fragments<Atom, columns>>::for_each(
          [&](int value, int slot, int) { element(sums_, value) *= factors[slot]; });
    } else {
      using Square = Runs<Atom, Atom::n>;
      Square::for_each([&](int, int, int column) {
        scratch_.scores[Square::row(0)][Square::first_column() + column] = factors[0];
      });
      warp::barrier();
      const auto square = fragment::load<Atom>(scratch_.scores[0], std::size(scratch_.scores[0]));
#pragma unroll
      for (auto& sum : sums_.fragments[0]) fragment::scale<Atom>(sum, square);
    }
  }

  TN_INLINE void add_from_registers(const Products& weights, const auto& values) {
#pragma unroll
    for (int k = 0; k < shape.step; k += Atom::k) {
      typename Atom::AFragment parts[Sums::fragment_rows];
#pragma unroll
      for (int i = 0; i < Sums::fragment_rows; ++i) {
        parts[i] = fragment::to_a<Atom>(&weights.fragments[i][k / Atom::n]);
      }
#pragma unroll
      for (int j = 0; j < Sums::fragment_columns; ++j) {
        const auto part = fragment::load_b<Atom>(values, corner_.column + j * Atom::n, k);
#pragma unroll
        for (int i = 0; i < Sums::fragment_rows; ++i) {
          Atom::multiply(sums_.fragments[i][j], parts[i], part);
        }
      }
    }
  }

  /// The lanes of a row take turns at its chunks. Returns whether the lane's may be spoiled.
  TN_INLINE bool write_rows(const Exit& exit, i32 first_row) const {
    using Part = Simd<f32, chunk_bytes / sizeof(T)>;
    constexpr int columns = shape.warp_columns();
    const i32 row = first_row + lane_id() % Atom::m;
    if (row >= tile_.rows.size()) return false;
    const f32* const sums = exit.rows[lane_id() % Atom::m];
    const Weights<f32> weights{sums[columns], sums[columns + 1]};
    const RowWriter<Form> writer{tile_, tile_.row(row), weights};
    f32 probe = 0;
    for (i32 column = lane_id() / Atom::m * Part::size(); column < columns;
         column += warp_size / Atom::m * Part::size()) {
      const Part part = Part::template load<chunk_bytes>(sums + column);
      writer.template write<shape.chunked>(corner_.column + column, part);
      probe += part.sum();
    }
    return may_be_spoiled(probe * weights.normalizer(), weights);
  }

  const Tile& tile_;
  Position corner_;
  Scratch& scratch_;
  Softmax softmax_;
  Sums sums_;
};

}  // namespace tenon::kernels::attention
