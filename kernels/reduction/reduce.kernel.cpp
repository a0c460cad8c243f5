// One stage of a reduction: each part of each row becomes one element.
#include "kernels/reduction/reduce.kernel.hpp"

#include <limits>

#include "kernels/reduction/rows/job.kernel.hpp"

namespace tenon::kernels::rows {

/// Sums, means and products. `Combine` is `Plus` or `Times`.
template <typename Combine, typename T, typename Total, typename Out, Form form>
TN_KERNEL TN_LAUNCH_BOUNDS(block_limit(form.access,
                                       looping_team_threads)) void fold_rows(const FoldJob& work) {
  for_each_job<form>(work.walk, [&](Job<form>& job) {
    constexpr Total identity = std::is_same_v<Combine, Times> ? 1 : 0;
    using Totals = Simd<Total, Job<form>::abreast>;
    Simd<Total, form.width> own = identity;
    read_job<T, /*is_ordered=*/false>(
        job, work.input, [&](auto slot, const Simd<T, form.width>& values) {
          own = Combine{}(own, slot.keep(to_total<Total>(values), identity));
        });
    Totals totals =
        job.team().reduce(fold<Totals::size()>(own, Combine{}), Totals{identity}, Combine{});
    job.store_result(work.totals, totals);
    if constexpr (is_float<Total>) {
      if (work.count >= 0) totals /= static_cast<Total>(work.count);
    }
    job.store_result(work.out, cast<Out>(totals));
  });
}

/// Whether `value` is the greater, where NaN is greater than any number.
template <typename V>
TN_INLINE auto beats(const V& value, const V& other) {
  if constexpr (is_float<LaneType<V>>) {
    return !(value <= other) && !isnan(other);
  } else {
    return value > other;
  }
}

template <typename T, i32 lanes>
struct Leader {
  Simd<T, lanes> value;
  Simd<i32, lanes> index;

  /// The greater of the two, or the earlier of equals.
  TN_INLINE static Leader join(const Leader& a, const Leader& b) {
    const auto first = beats(a.value, b.value) || (!beats(b.value, a.value) && a.index < b.index);
    return {select(first, a.value, b.value), select(first, a.index, b.index)};
  }

  template <i32 fewer>
  TN_INLINE Leader<T, fewer> fold() const {
    if constexpr (fewer == lanes) {
      return *this;
    } else {
      constexpr i32 half = lanes / 2;
      return Leader<T, half>::join(
                 {value.template slice<half>(), index.template slice<half>()},
                 {value.template slice<half, half>(), index.template slice<half, half>()})
          .template fold<fewer>();
    }
  }
};

/// Reverses the order of values, if asked to. Doing it twice gives the same bits back.
template <typename T, i32 lanes>
TN_INLINE Simd<T, lanes> mirror(const Simd<T, lanes>& values, bool wanted) {
  using Bits = detail::UnsignedLike<T>;
  const Bits flipped = is_float<T> ? detail::sign_bit_of<T> : ~Bits{0};
  return (values.template bit_cast<Bits>() ^ (wanted ? flipped : Bits{0})).template bit_cast<T>();
}

/// The greatest or least element, and its index. `Wide` holds any `T`, in 32 bits or more.
template <typename T, typename Wide, Form form>
TN_KERNEL TN_LAUNCH_BOUNDS(block_limit(form.access, looping_team_threads)) void find_extremes(
    const ExtremeJob& work) {
  for_each_job<form>(work.walk, [&](Job<form>& job) {
    using Limits = std::numeric_limits<Wide>;
    constexpr Wide lowest = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    constexpr i32 abreast = Job<form>::abreast;
    const auto lane =
        form.access == Access::across ? Simd<i32, form.width>{} : Simd<i32, form.width>::iota();
    // If nothing beats `lowest`, all elements equal it, and index 0 is right.
    Leader<Wide, form.width> own{lowest, -lane};
    read_job<T>(job, work.input, [&](auto slot, const Simd<T, form.width>& given) {
      const auto values = slot.keep(mirror(cast<Wide>(given), work.smallest), lowest);
      const auto wins = beats(values, own.value);
      own = {select(wins, values, own.value), select(wins, slot.at, own.index)};
    });
    own.index += lane;
    using Best = Leader<Wide, abreast>;
    const Best best = job.team().reduce(own.template fold<abreast>(), Best{lowest, 0}, Best::join);
    if (!job.leads()) return;

    job.store_result(work.values, cast<T>(mirror(best.value, work.smallest)));
    auto indices = cast<i64>(best.index) + job.first();
    if (work.labels.origin != nullptr) {
      const auto offsets =
          indices * work.labels.step + Simd<i64, abreast>::iota() * work.labels.lane_stride;
      indices = indices.gather(job.template origin<i64>(work.labels), offsets, job.existing_rows());
    }
    job.store_result(work.indices, indices);
  });
}

}  // namespace tenon::kernels::rows
