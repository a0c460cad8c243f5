/// \file
/// `reduce`: folds one axis of a tensor, with the whole grid.
#pragma once

#include <bit>

#include <tenon/device/work_split.hpp>

namespace tenon {
namespace detail {

/// The same threads of a block, cut into teams that each fold one result.
struct Teams {
  i32 count;
  i32 members;  ///< In each team: a power of two.
  i32 team;     ///< The thread's. It is `count` or more for a thread that is left over.
  i32 member;
  i32 spacing;  ///< Between the thread numbers of a team's members.

  TN_INLINE static Teams of_neighbours(i32 members) {
    const u32 thread = linear_thread_idx();
    const i32 shift = std::countr_zero(static_cast<u32>(members));
    return {block_threads() >> shift, members, static_cast<i32>(thread >> shift),
            static_cast<i32>(thread & (members - 1)), 1};
  }

  TN_INLINE static Teams interleaved(i32 members) {
    const u32 thread = linear_thread_idx();
    const u32 count = block_threads() >> std::countr_zero(static_cast<u32>(members));
    const auto member = static_cast<i32>(thread / count);
    return {static_cast<i32>(count), members,
            static_cast<i32>(member < members ? thread % count : count), member,
            static_cast<i32>(count)};
  }
};

/// Gives a team's first member the fold of all its members' values. The whole block calls it.
template <typename T, typename Combine>
TN_INLINE T fold_team(T value, const Teams& teams, const Combine& combine, T* scratch) {
  const i32 thread = linear_thread_idx();
#pragma nounroll
  for (i32 half = teams.members / 2; half > 0; half /= 2) {
    if (teams.member >= half && teams.member < 2 * half) scratch[thread] = value;
    barrier();
    if (teams.member < half && teams.team < teams.count) {
      value = combine(Simd<T, 1>(value), Simd<T, 1>(scratch[thread + half * teams.spacing]))[0];
    }
  }
  if (teams.members > 1) barrier();
  return value;
}

/// One array for all the reductions of a kernel that accumulate in `T`.
template <typename T>
TN_INLINE T* team_scratch() {
  TN_SHARED T scratch[target::max_block_threads];
  return scratch;
}

template <i32 Axis, typename T, i32 Rank, typename Source, typename Total, typename Combine,
          typename Finish>
class Reduction {
  /// Along the last axis a vector's lanes belong to one result; otherwise each to its own.
  static constexpr bool along_rows = Axis == Rank - 1;
  static constexpr i32 width = lanes_for<Source::widest_element>;
  static constexpr i32 result_width = along_rows ? 1 : width;
  /// How many vectors a thread loads before it uses the first.
  static constexpr i32 batch = 4;

  using Vector = Simd<Total, width>;
  using Result = Simd<Total, result_width>;

 public:
  TN_INLINE Reduction(MemoryOperand<T, Rank> out, const Point<Rank>& out_extents, Source source,
                      i64 length, Total identity, Combine combine, Finish finish)
      : out_(out),
        results_(out_extents),
        source_(source),
        length_(length),
        identity_(identity),
        combine_(combine),
        finish_(finish),
        packed_(source.template is_packed<width>()) {
    // Parts of an aligned row start on cache lines.
    constexpr i64 unit = along_rows ? 16 * width : 1;
    const u64 span = at_least_one(out_extents.along[Axis]) * unit;
    part_length_ = (length + span - 1) / span * unit;
  }

  /// Teams of threads fold each result together, and neighbours read neighbouring vectors.
  TN_INLINE void run_in_teams() const {
    const Teams teams = form_teams();
    const i64 total = results_.count();
    constexpr i32 unit = along_rows ? width : 1;
    for (i64 first = linear_block_idx() * teams.count; first < total;
         first += grid_blocks() * teams.count) {
      const bool active = teams.team < teams.count && first + teams.team < total;
      const Point<Rank> result = results_.start(first + teams.team);
      Point<Rank> at = part_start(result);
      const i64 end = active ? part_end(at) : 0;
      at.along[Axis] += teams.member * unit;
      Result folded =
          fold_lanes(fold_vectors(at, teams.members * unit, end, results_.length(result)));
#pragma unroll
      for (i32 lane = 0; lane < result_width; ++lane) {
        folded[lane] = fold_team(folded[lane], teams, combine_, team_scratch<Total>());
      }
      if (active && teams.member == 0) store(result, folded);
    }
  }

  /// Each thread folds whole results, and walks through consecutive memory.
  TN_INLINE void run_consecutive() const {
    results_.for_each_run([&](Point<Rank> result, i64 end) {
      if constexpr (along_rows) {
        for (; result.last() < end; ++result.last()) {
          const Point<Rank> at = part_start(result);
          store(result, fold_lanes(fold_vectors(at, width, part_end(at), 1)));
        }
      } else {
        for (; result.last() < end; result.last() += panel_vectors * width) {
          fold_panel(result, min(result.last() + panel_vectors * width, end));
        }
      }
    });
  }

 private:
  static constexpr i32 spread_vectors = 2048 / (width * Source::widest_element);
  static constexpr i32 panel_vectors = 16384 / sizeof(Vector);

  TN_INLINE Teams form_teams() const {
    const auto power_of_two = [](i64 wanted, i32 limit) {
      return static_cast<i32>(
          std::bit_floor(static_cast<u32>(at_least_one(min(wanted, i64{limit})))));
    };
    if constexpr (along_rows) {
      return Teams::of_neighbours(power_of_two(part_length_ / (width * batch), block_threads()));
    } else {
      // Sixteen neighbours still read whole cache lines, and sixteen rows each repay the barriers.
      const i32 abreast = power_of_two(results_.in_row(), 16);
      return Teams::interleaved(power_of_two(part_length_ / 16, block_threads() / abreast));
    }
  }

  TN_INLINE Point<Rank> part_start(Point<Rank> result) const {
    result.along[Axis] *= part_length_;
    return result;
  }

  TN_INLINE i64 part_end(const Point<Rank>& start) const {
    return min(start.along[Axis] + part_length_, length_);
  }

  /// Folds a batch of whole vectors that lie `spacing` apart along the axis.
  TN_INLINE Vector fold_batch(const Point<Rank>& at, i64 spacing) const {
    Point<Rank> starts[batch];
#pragma unroll
    for (i32 i = 0; i < batch; ++i) {
      starts[i] = at;
      starts[i].along[Axis] += i * spacing;
    }
    return fold_to<width>(cast<Total>(source_.template load_batch<width>(starts)));
  }

  /// Folds the vectors that lie `step` apart along the axis, from `at` up to `end`. Off the last
  /// axis, each has `columns` lanes.
  TN_INLINE Vector fold_vectors(Point<Rank> at, i64 step, i64 end, i32 columns) const {
    Vector total(identity_);
    i64& index = at.along[Axis];
    if (packed_ && (along_rows || columns == width)) {
      // A core's prefetcher follows each page on its own, so a long row is read in several places.
      const i64 share = (end - index) / (batch * width) * width;
      const bool spread = target::runs_as_loops && along_rows && share >= spread_vectors * width;
      const i64 spacing = spread ? share : step;
      const i64 last_start =
          spread ? index + share - width : end - (batch - 1) * step - (along_rows ? width : 1);
#pragma nounroll
      for (; index <= last_start; index += spread ? width : batch * step) {
        total = combine_(total, fold_batch(at, spacing));
      }
      if (spread) index += (batch - 1) * share;
    }
#pragma nounroll
    for (; index < end; index += step) {
      const i32 count = along_rows ? static_cast<i32>(min(end - index, i64{width})) : columns;
      const Vector next = cast<Total>(source_.template load<width>(at, count));
      total = combine_(
          total, along_rows ? select(first_lanes<width>(count), next, Vector(identity_)) : next);
    }
    return total;
  }

  /// Folds the columns from `result` up to `end`, a few rows at a time, so that memory is read
  /// along rows while the totals stay in the nearest cache.
  TN_INLINE void fold_panel(Point<Rank> result, i64 end) const {
    Vector totals[panel_vectors];
    const i64 first = result.last();
    const i64 vectors = ceil_div(end - first, width);
#pragma nounroll
    for (i64 i = 0; i < vectors; ++i) totals[i] = Vector(identity_);
    Point<Rank> at = part_start(result);
    for (const i64 last_row = part_end(at); at.along[Axis] < last_row; at.along[Axis] += batch) {
      const i64 end_row = min(at.along[Axis] + batch, last_row);
      const i64 whole = packed_ && end_row - at.along[Axis] == batch ? (end - first) / width : 0;
#pragma nounroll
      for (i64 i = 0; i < whole; ++i) {
        at.last() = first + i * width;
        totals[i] = combine_(totals[i], fold_batch(at, 1));
      }
      for (i64 i = whole; i < vectors; ++i) {
        at.last() = first + i * width;
        totals[i] = combine_(totals[i], fold_vectors(at, 1, end_row, results_.length(at)));
      }
    }
    for (i64 i = 0; i < vectors; ++i) {
      result.last() = first + i * width;
      store(result, totals[i]);
    }
  }

  template <i32 Lanes, i32 From>
  TN_INLINE Simd<Total, Lanes> fold_to(const Simd<Total, From>& values) const {
    if constexpr (From == Lanes) {
      return values;
    } else {
      constexpr i32 half = From / 2;
      return fold_to<Lanes, half>(
          combine_(values.template slice<half>(), values.template slice<half, half>()));
    }
  }

  TN_INLINE Result fold_lanes(const Vector& values) const { return fold_to<result_width>(values); }

  TN_INLINE void store(const Point<Rank>& result, const Result& total) const {
    out_.store(result, results_.length(result), cast<T>(finish_(total)));
  }

  MemoryOperand<T, Rank> out_;
  Chunks<result_width, Rank> results_;
  Source source_;
  i64 length_;
  i64 part_length_;
  Total identity_;
  Combine combine_;
  Finish finish_;
  bool packed_;
};

struct Unchanged {
  template <typename T>
  constexpr T operator()(const T& value) const {
    return value;
  }
};

}  // namespace detail

/// Folds axis `Axis` of `input` into `out`. Every thread of the grid calls it, and any grid and
/// block will do. On one device, the same operands and block give the same bits, whatever the grid.
///
///     reduce<1>(sums, matrix, 0.0F, Plus{});  // `sums` is rows x 1
///
/// `input` is a tensor or `transformed(...)`, and `out` has its rank and its other extents. If
/// `out`'s extent along the axis is above 1, the axis is cut into that many consecutive parts, some
/// perhaps empty, and each is folded alone. That spreads a few long axes over the device: a second
/// launch then reduces the parts.
///
/// Elements are converted to the type of `identity` and folded in it. `combine` takes two `Simd`
/// values of any width, and must be associative and commutative, with `identity` changing nothing.
/// `finish` maps a `Simd` of totals to what is stored, such as a mean.
template <i32 Axis, detail::Viewable Out, typename Input, typename Total, typename Combine,
          typename Finish = detail::Unchanged>
TN_INLINE void reduce(Out&& out, const Input& input, Total identity, Combine combine,
                      Finish finish = {}) {
  const auto destination = detail::view_of(out);
  const auto source = detail::as_input(input);
  const auto out_extents = detail::input_extents(destination);
  const auto in_extents = detail::input_extents(source);
  constexpr i32 rank = decltype(in_extents)::rank;
  static_assert(Axis >= 0 && Axis < rank, "reduce along an axis from 0 to the input's rank - 1");
  static_assert(destination.rank == rank,
                "give reduce's output the input's rank, with an extent of 1 along the axis");
  static_assert(
      requires(Simd<Total, 1> total) { total = combine(total, total); },
      "make combine take two `auto` Simd values of the identity's type, and return one");
  // The input is read with the output's extents, which checks them, apart from the axis.
  const auto extent = [&](auto i) {
    if constexpr (i == Axis) {
      return get<i>(in_extents);
    } else {
      return get<i>(out_extents);
    }
  };
  const auto operand = detail::input_operand(
      source, detail::expand<rank>([&](auto... i) { return tuple(extent(i)...); }));
  using Read = LaneType<decltype(operand.template load<1>(detail::Point<rank>{}, 1))>;
  static_assert(!is_integer<Total> || !is_float<Read>,
                "give reduce a floating-point identity, such as 0.0F: the totals have its type");
  const detail::Reduction<Axis, typename decltype(destination)::Element, rank,
                          std::remove_const_t<decltype(operand)>, Total, Combine, Finish>
      reduction{detail::output_operand(destination),
                detail::to_point(out_extents),
                operand,
                get<Axis>(in_extents),
                identity,
                combine,
                finish};
  if constexpr (target::runs_as_loops) {
    reduction.run_consecutive();
  } else {
    reduction.run_in_teams();
  }
}

}  // namespace tenon
