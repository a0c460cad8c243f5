// Running sums along rows.
#include <utility>

#include "kernels/reduction/reduce.kernel.hpp"
#include "kernels/reduction/rows/job.kernel.hpp"

namespace tenon::kernels::rows {

/// The lanes moved up by one, with a zero below them.
template <typename T, i32 lanes>
TN_INLINE Simd<T, lanes> raised(const Simd<T, lanes>& values) {
  return detail::expand<lanes>(
      [&](auto... lane) { return values.template shuffle<(lane < 1 ? lanes : lane - 1)...>({}); });
}

/// In each group of `2 * half` lanes, zeros and then copies of the lower half's last lane. Raising
/// them all by `half` would do as well, but on some processors such a shift waits for whatever its
/// register held before.
template <i32 half, typename T, i32 lanes>
TN_INLINE Simd<T, lanes> carried(const Simd<T, lanes>& values) {
  return detail::expand<lanes>([&](auto... lane) {
    return values.template shuffle<(lane / half % 2 == 0 ? lanes : lane / half * half - 1)...>({});
  });
}

/// The running sums of the lanes. Vector registers take more additions, in fewer instructions.
template <i32 distance = 1, typename T, i32 lanes>
TN_INLINE Simd<T, lanes> scan_lanes(Simd<T, lanes> values) {
  if constexpr (target::simd_bytes == 0) {
#pragma unroll
    for (i32 lane = 1; lane < lanes; ++lane) values.native[lane] += values.native[lane - 1];
  } else if constexpr (distance < lanes) {
    return scan_lanes<2 * distance>(values + carried<distance>(values));
  }
  return values;
}

template <typename T, typename Total, typename Out, Form form>
TN_KERNEL TN_LAUNCH_BOUNDS(block_limit(form.access, looping_team_threads),
                           form.is_short ? 4 : 3) void scan_rows(const ScanJob& work) {
  for_each_job<form>(work.walk, [&](Job<form>& job) {
    using Vector = Simd<Total, form.width>;
    const auto input = job.template row<T>(work.input);
    const auto out = job.template row<Out>(work.out);
    job.align_to(out);
    Simd<Total, Job<form>::abreast> carry{};
    if (job.phase() == Phase::write && job.exists()) {
      carry = job.template load_result<Total>(work.carries);
    }
    // A core's parts across rows are long. It rounds `carry` only once for so many elements.
    constexpr i32 recent_elements = 64;
    decltype(carry) recent{};
    const auto write = [&](auto slot, const Vector& exclusive, const Vector& inclusive) {
      if (job.phase() == Phase::measure) return;
      out.store(slot, cast<Out>(work.exclusive != 0 ? exclusive : inclusive));
    };

    job.for_each_tile([&]<typename Tile>(const Tile& tile) {
      const auto given = tile.load(input);
      tile.for_each_slot([&](i32 /*index*/, auto slot) { input.prefetch(slot); });
      if constexpr (form.access == Access::across && target::runs_as_loops) {
        tile.for_each_slot([&](i32 index, auto slot) {
          const Vector before = carry + recent;
          recent += to_total<Total>(given[index]);
          write(slot, before, carry + recent);
        });
        if (tile.first % recent_elements == 0) carry += std::exchange(recent, Vector{});
      } else if constexpr (form.access == Access::across) {
        tile.for_each_slot([&](i32 index, auto slot) {
          const Vector next = carry + to_total<Total>(given[index]);
          write(slot, carry, next);
          carry = next;
        });
      } else if constexpr (target::runs_as_loops) {
        // A core has the row to itself, and keeps the tile's total in every lane of a vector.
        Vector through{};
        tile.for_each_slot([&](i32 index, auto slot) {
          const Vector sums = scan_lanes(slot.keep(to_total<Total>(given[index]), 0));
          const Vector start = through + carry[0];
          write(slot, raised(sums) + start, sums + start);
          through += Vector{sums.native[form.width - 1]};
        });
        carry += through[0];
      } else {
        // A tile is so many stripes, each with one vector of every member.
        auto sums = given.map(to_total<Total, T, form.width>);
        tile.for_each_slot(
            [&](i32 index, auto slot) { sums[index] = scan_lanes(slot.keep(sums[index], 0)); });
        const auto own = Simd<Total, Tile::size>::generate(
            [&](i32 index) { return sums[index].native[form.width - 1]; });
        const auto [before, stripes] = job.team().scan(own);
        const auto through = scan_lanes(stripes);
        const auto starts = raised(through) + before + carry[0];
        tile.for_each_slot([&](i32 index, auto slot) {
          write(slot, raised(sums[index]) + starts[index], sums[index] + starts[index]);
        });
        carry += through[Tile::size - 1];
      }
    });
    if constexpr (target::runs_as_loops) carry += recent;
    if (job.phase() == Phase::measure) job.store_result(work.carries, carry);
  });
}

}  // namespace tenon::kernels::rows
