/// \file
/// What softmax and the norms must know of a row. Each is a centre, and sums of the elements'
/// distances from it. Every thread has its own centre, so it needs no other thread while it reads,
/// and the sums are moved to a common centre afterwards.
///
/// A kind of statistics offers:
/// - `absorb(each)`, which takes in a tile and leaves it as `centred` would. `each(visit)` calls
///   `visit(values, slot)` for each of the tile's vectors.
/// - `pull()` and `Join`, whose result over a row `centre_of` turns into the common centre.
/// - `sums_about(centre)`, and `of(centre, count, sums)`, which makes statistics from their total.
#pragma once

#include <limits>
#include <utility>

#include "kernels/reduction/rows/job.kernel.hpp"

namespace tenon::kernels::rows {

template <typename Lanes, i32 count>
struct Sums {
  Lanes of[count];

  /// Adds `more`, which may have more lanes.
  template <typename Others>
  TN_INLINE static Sums add(Sums sums, const Sums<Others, count>& more) {
#pragma unroll
    for (i32 i = 0; i < count; ++i) sums.of[i] += fold<Lanes::size()>(more.of[i], Plus{});
    return sums;
  }
};

/// Takes out of `total` what must be added back after a tile. A core's total grows so large that it
/// would round a tile's small terms away, so there they are first summed among themselves.
template <typename Lanes>
TN_INLINE Lanes set_aside(Lanes& total) {
  const Lanes nothing = -0.0F;
  return target::runs_as_loops ? std::exchange(total, nothing) : nothing;
}

template <typename V>
TN_INLINE V exponential(const V& x) {
  if constexpr (std::is_same_v<LaneType<V>, f64>) {
    return exp(x);
  } else {
    return fast::exp(x);
  }
}

/// One instruction everywhere. A NaN may come through or not: the exponentials will show it.
struct Larger {
  template <typename V>
  TN_INLINE V operator()(const V& a, const V& b) const {
    return target::simd_bytes > 0 ? select(a > b, a, b) : max(a, b);
  }
};

/// The greatest element, or on a core one that is within 1 of it, and the sum of the exponentials
/// of the elements less that.
template <bool logarithmic, typename Total, i32 lanes>
struct Exponentials {
  template <i32 others>
  using With = Exponentials<logarithmic, Total, others>;
  using Lanes = Simd<Total, lanes>;
  using Join = Larger;
  static constexpr bool has_centre = true;
  /// Finite, so that a thread that sees only -infinity never subtracts it from itself.
  static constexpr Total no_pull = std::numeric_limits<Total>::lowest();

  Lanes centre = no_pull;
  Lanes sum = 0;

  template <typename Vector>
  TN_INLINE Vector centred(const Vector& values) const {
    const Vector distances = values - spread<Vector::size()>(centre);
    return logarithmic ? distances : exponential(distances);
  }

  template <typename Each>
  TN_INLINE void absorb(Each each) {
    Lanes greatest = centre;
    each([&](auto& values, auto slot) {
      values = slot.keep(values, -std::numeric_limits<Total>::infinity());
      greatest = Larger{}(fold<lanes>(values, Larger{}), greatest);
    });
    // Each move rounds the sum, and a core has so many tiles that small moves would add up.
    if constexpr (target::runs_as_loops) greatest = select(greatest > centre + 1, greatest, centre);
    *this = {greatest, sums_about(greatest).of[0]};
    const Lanes earlier = set_aside(sum);
    each([&](auto& values, auto /*slot*/) {
      values = centred(values);
      sum += fold<lanes>(logarithmic ? exponential(values) : values, Plus{});
    });
    sum += earlier;
  }

  TN_INLINE Lanes pull() const { return centre; }
  TN_INLINE static Lanes centre_of(const Lanes& pull, Total /*count*/) { return pull; }
  TN_INLINE Sums<Lanes, 1> sums_about(const Lanes& other) const {
    return {sum * exponential(centre - other)};
  }
  TN_INLINE static Exponentials of(const Lanes& centre, Total /*count*/,
                                   const Sums<Lanes, 1>& sums) {
    return {centre, sums.of[0]};
  }
};

/// A scalar thread takes one instruction for each element.
template <typename Total, i32 lanes, i32 width>
TN_INLINE void add_squares(Simd<Total, lanes>& squares, const Simd<Total, width>& values) {
  if constexpr (lanes == 1) {
#pragma unroll
    for (i32 lane = 0; lane < width; ++lane) squares += values[lane] * values[lane];
  } else {
    squares += values * values;
  }
}

/// The first two moments about a centre that is close to the mean, so that nothing cancels.
template <typename Total, i32 lanes>
struct Moments {
  template <i32 others>
  using With = Moments<Total, others>;
  using Lanes = Simd<Total, lanes>;
  using Join = Plus;
  static constexpr bool has_centre = true;
  static constexpr Total no_pull = 0;

  Lanes centre = 0;
  Lanes count = 0;
  Lanes sum = 0;
  Lanes squares = 0;

  template <typename Vector>
  TN_INLINE Vector centred(const Vector& values) const {
    return values - spread<Vector::size()>(centre);
  }

  template <typename Each>
  TN_INLINE void absorb(Each each) {
    Lanes total = pull();
    Lanes seen = count;
    each([&]<typename Vector>(Vector& values, auto slot) {
      total += fold<lanes>(slot.keep(values, 0), Plus{});
      seen += fold<lanes>(slot.keep(Vector{1}, 0), Plus{});
    });
    const Lanes mean = centre_of(total, seen);
    const Lanes earlier = set_aside(squares);
    *this = of(mean, seen, sums_about(mean));
    each([&](auto& values, auto slot) {
      values = slot.keep(centred(values), 0);
      sum += fold<lanes>(values, Plus{});
      add_squares(squares, values);
    });
    squares += earlier;
  }

  TN_INLINE Lanes pull() const { return count * centre + sum; }
  /// It need not be exact: `sum` keeps what is left over.
  TN_INLINE static Lanes centre_of(const Lanes& pull, const Lanes& count) {
    // A plain product could be fused into some of the subtractions that use it, and not others.
    return fma(pull, cast<Total>(fast::reciprocal(max(cast<f32>(count), 1.0F))), Lanes{0});
  }
  TN_INLINE Sums<Lanes, 2> sums_about(const Lanes& other) const {
    const Lanes distance = centre - other;
    const Lanes moved = sum + count * distance;
    return {moved, squares + distance * (sum + moved)};
  }
  TN_INLINE static Moments of(const Lanes& centre, const Lanes& count, const Sums<Lanes, 2>& sums) {
    return {centre, count, sums.of[0], sums.of[1]};
  }
};

/// The sum of the squares. Its centre is always 0.
template <typename Total, i32 lanes>
struct Squares {
  template <i32 others>
  using With = Squares<Total, others>;
  using Lanes = Simd<Total, lanes>;
  static constexpr bool has_centre = false;

  Lanes centre = 0;
  Lanes squares = 0;

  template <typename Vector>
  TN_INLINE Vector centred(const Vector& values) const {
    return values;
  }

  template <typename Each>
  TN_INLINE void absorb(Each each) {
    const Lanes earlier = set_aside(squares);
    each([&](auto& values, auto slot) {
      values = slot.keep(values, 0);
      add_squares(squares, values);
    });
    squares += earlier;
  }

  TN_INLINE Sums<Lanes, 1> sums_about(const Lanes& /*other*/) const { return {squares}; }
  TN_INLINE static Squares of(const Lanes& centre, Total /*count*/, const Sums<Lanes, 1>& sums) {
    return {centre, sums.of[0]};
  }
};

/// The statistics, with one lane for each row, of all `count` elements that a team has seen.
/// `each(visit)` calls `visit` with each of the `Own` statistics that this thread brings.
template <typename Joint, typename Own, typename Team, typename Each>
TN_INLINE Joint merge(const Team& team, i64 count, Each each) {
  using Lanes = typename Joint::Lanes;
  const auto elements = static_cast<LaneType<Lanes>>(count);
  Lanes centre = 0;
  if constexpr (Joint::has_centre) {
    constexpr typename Joint::Join join;
    Lanes pull = Joint::no_pull;
    each([&](const Own& own) { pull = join(pull, fold<Lanes::size()>(own.pull(), join)); });
    centre = Joint::centre_of(team.reduce(pull, Lanes{Joint::no_pull}, join), elements);
  }

  using Totals = decltype(Joint{}.sums_about(centre));
  Totals sums{};
  each([&](const Own& own) {
    sums = Totals::add(sums, own.sums_about(spread<Own::Lanes::size()>(centre)));
  });
  return Joint::of(centre, elements, team.reduce(sums, Totals{}, Totals::template add<Lanes>));
}

}  // namespace tenon::kernels::rows
