/// \file
/// The two passes of softmax and the norms: one measures a row, and one writes it.
#pragma once

#include "kernels/normalization/normalize.kernel.hpp"
#include "kernels/normalization/statistics.kernel.hpp"

namespace tenon::kernels::rows {

/// These two are precise enough for results of type `Out`.
template <typename Out, typename V>
TN_INLINE V reciprocal_for(const V& x) {
  if constexpr (is_narrow_float<Out>) {
    return fast::reciprocal(x);
  } else {
    return 1 / x;
  }
}

template <typename Out, typename V>
TN_INLINE V rsqrt_for(const V& x) {
  if constexpr (is_narrow_float<Out>) {
    return fast::rsqrt(x);
  } else {
    return rsqrt(x);
  }
}

/// For TN_LAUNCH_BOUNDS. A thread that holds edges besides its tile needs more registers.
constexpr bool holds_edges(Form form) { return form.is_short && form.access == Access::peeled; }
constexpr i32 most_threads(Form form) {
  return block_limit(form.access, holds_edges(form) ? looping_team_threads : max_team_threads);
}
constexpr i32 least_blocks(Form form) { return holds_edges(form) ? 3 : 1; }

/// Each tile moves the centre, which a core's longer tiles pay for half as often.
/// Across rows, they would not fit in its registers.
constexpr i32 measured_vectors(Form form) {
  return tile_vectors * (target::runs_as_loops && form.access != Access::across ? 2 : 1);
}

/// What turns centred values into results.
template <typename Lanes>
struct Affine {
  Lanes scale, shift;
};

/// Normalises one job by the `Joint` statistics of its row.
///
/// - `load(tile, is_final)` reads a tile. After a final read, it is not read again.
/// - `finish(joint, centre)` gives the `Affine` for values that are centred on `centre`.
/// - `fetch(slot)` reads whatever else a vector of results needs, such as weights.
/// - `store(slot, values, fetched)` writes that vector.
///
/// A short row stays in registers. A long one is read twice, and the second time backwards, since
/// what was read last is most likely still in a cache.
template <typename Joint, Form form, typename Load, typename Finish, typename Fetch, typename Store>
TN_INLINE void normalize(const NormalizeJob& work, const Job<form>& job, Load load, Finish finish,
                         Fetch fetch, Store store) {
  static_assert(sizeof(Joint) <= statistics_totals * sizeof(typename Joint::Lanes));
  // Folding the lanes of a vector register is slow, so it waits until the end.
  constexpr i32 own_lanes = target::simd_bytes > 0 ? form.width : Job<form>::abreast;
  using Own = typename Joint::template With<own_lanes>;
  Own own;
  const auto each_of = [](const auto& tile, auto& values) {
    return [&](auto visit) {
      tile.for_each_slot([&](i32 index, auto slot) { visit(values[index], slot); });
    };
  };
  const auto merge_own = [&] {
    return merge<Joint, Own>(job.team(), job.size(), [&](auto visit) { visit(own); });
  };
  const auto scaled = []<typename Vector>(const Vector& centred, const auto& affine) {
    constexpr i32 lanes = Vector::size();
    return centred * spread<lanes>(affine.scale) + spread<lanes>(affine.shift);
  };
  const auto write = [&](const auto& tile, const auto& centred, const auto& affine) {
    tile.for_each_slot(
        [&](i32 index, auto slot) { store(slot, scaled(centred[index], affine), fetch(slot)); });
  };

  if constexpr (holds_edges(form)) {
    const auto tile = job.tile(0);
    const Edges edges = job.edges();
    auto values = load(tile, true);
    auto ends = load(edges, true);
    own.absorb([&](auto visit) {
      each_of(tile, values)(visit);
      each_of(edges, ends)(visit);
    });
    const auto affine = finish(merge_own(), own.centre);
    write(tile, values, affine);
    write(edges, ends, affine);
  } else if constexpr (form.is_short) {
    const auto tile = job.tile(0);
    auto values = load(tile, true);
    own.absorb(each_of(tile, values));
    write(tile, values, finish(merge_own(), own.centre));
  } else {
    Joint* const parts = static_cast<Joint*>(work.parts) + job.row_number() * work.walk.parts;
    Joint joint;
    if (job.phase() == Phase::write) {
      joint = merge<Joint, Joint>(job.team(), work.walk.length, [&](auto visit) {
        const i64 end = job.exists() ? work.walk.parts : 0;
#pragma nounroll
        for (i64 i = job.team().member(); i < end; i += job.team().members()) visit(parts[i]);
      });
    } else {
      job.template for_each_tile<measured_vectors(form)>([&](const auto& tile) {
        auto values = load(tile, false);
        own.absorb(each_of(tile, values));
      });
      joint = merge_own();
    }
    if (job.phase() == Phase::measure) {
      if (job.leads()) parts[job.part()] = joint;
      return;
    }
    const auto affine = finish(joint, joint.centre);
    // All of a tile's loads start together, so what is fetched takes the place of half the vectors.
    const auto write_again = [&]<typename Tile>(const Tile& tile) {
      Vectors<decltype(fetch(typename Tile::Slot{})), Tile::size> fetched{};
      tile.for_each_slot([&](i32 index, auto slot) { fetched[index] = fetch(slot); });
      const auto values = load(tile, true);
      tile.for_each_slot([&](i32 index, auto slot) {
        store(slot, scaled(joint.centred(values[index]), affine), fetched[index]);
      });
    };
    constexpr bool fetches =
        !target::runs_as_loops && !std::is_empty_v<decltype(fetch(job.tile(0).slot(0)))>;
    job.template for_each_tile<tile_vectors / (fetches ? 2 : 1)>(write_again,
                                                                 /*may_go_backwards=*/true);
  }
}

/// A core fetches half of the next row in each pass over this one, so that memory never rests.
/// Across rows, the next job would not stay in the cache, so the core fetches ahead in this one.
template <Form form, typename Tile>
TN_INLINE void fetch_next_row(const Walk& walk, const Job<form>& job, const Operand& operand,
                              const auto& row, const Tile& tile, bool is_final) {
  if constexpr (target::runs_as_loops && form.access == Access::across) {
    tile.for_each_slot([&](i32 /*index*/, auto slot) { row.prefetch(slot); });
  } else if constexpr (target::runs_as_loops) {
    const i32 first = (tile.first + (is_final ? job.size() : 0)) / 2;
#pragma unroll
    for (i32 index = 0; index < Tile::size / 2; ++index) {
      row.prefetch(first + index * tile.spacing, operand.strides[walk.rows.rank - 1]);
    }
  }
}

}  // namespace tenon::kernels::rows
