// Softmax on a core, for rows that fit in its cache. Each exponential is computed once, and kept in
// shared memory. A row is written while the next one's are computed, so that neither the arithmetic
// nor the memory rests.
#include "kernels/normalization/passes.kernel.hpp"

namespace tenon::kernels::rows {

/// Gives `own` combined with all of a tile's vectors. Only the last step waits for `own`.
template <typename Vector, typename Tile, typename Combine>
TN_INLINE Vector take_in(const Vector& own, const Tile& tile, Vectors<Vector, Tile::size> values,
                         LaneType<Vector> identity, Combine combine) {
  Vector all = tile.slot(0).keep(values[0], identity);
#pragma unroll
  for (i32 index = 1; index < Tile::size; ++index) {
    all = combine(tile.slot(index).keep(values[index], identity), all);
  }
  return combine(all, own);
}

template <typename T, typename Out, Form form>
TN_KERNEL TN_LAUNCH_BOUNDS(1) void cached_softmax(const NormalizeJob& work) {
  using Total = Widened<Out>;
  using Vector = Simd<Total, form.width>;
  constexpr Total lowest = std::numeric_limits<Total>::lowest();
  const Walk& walk = work.walk;
  const i64 last_row = end_of_core_share(walk) - 1;

  const Row<Total, form.access> kept{dynamic_shared<Total>()};
  Row<Out, form.access> unwritten{};
  Total scale = 0;
  const auto write_kept = [&](const auto& tile) {
    const auto values = tile.load(kept);
    tile.for_each_slot(
        [&](i32 index, auto slot) { unwritten.store(slot, cast<Out>(values[index] * scale)); });
  };

  for_each_job<form>(walk, [&](Job<form>& job) {
    const auto input = job.template row<T>(work.input);
    const auto load = [&](const auto& tile) {
      return tile.load(input).map([](auto given) { return to_total<Total>(cast<Out>(given)); });
    };
    Vector greatest = lowest;
    job.for_each_tile([&](const auto& tile) {
      greatest = take_in(greatest, tile, load(tile), lowest, Larger{});
    });
    const Total centre = fold<1>(greatest, Larger{})[0];

    Vector sum = 0;
    job.align_to(unwritten);
    job.for_each_tile([&](const auto& tile) {
      if (unwritten.start != nullptr) write_kept(tile);
      const auto values = load(tile).map([&](auto given) { return exponential(given - centre); });
      tile.for_each_slot([&](i32 index, auto slot) {
        input.prefetch(slot.at, work.input.strides[walk.rows.rank - 1]);
        kept.store(slot, values[index]);
      });
      sum = take_in(sum, tile, values, 0, Plus{});
    });
    scale = 1 / fold<1>(sum, Plus{})[0];
    unwritten = job.template row<Out>(work.out);

    if (job.row_number() < last_row) return;
    job.align_to(unwritten);
    job.for_each_tile(write_kept);
  });
}

}  // namespace tenon::kernels::rows
