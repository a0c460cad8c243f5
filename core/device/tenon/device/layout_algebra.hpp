/// \file
/// The algebra of layouts, with the same definitions as the CuTe library.
///
/// A result is a constant wherever its operands allow. Only modes that are known at compile time
/// are merged or dropped, so a run-time result can have extra modes of extent 1. A condition on
/// constants is checked at compile time, and one on run-time values with `assert`.
///
/// A *tiler* is a layout, which applies to its operand as a whole; an integer `n`, which stands for
/// `n:1`; or a tuple of tilers, which apply to the operand's first modes, one each.
#pragma once

#include <tenon/device/assert.hpp>
#include <tenon/device/layout.hpp>

namespace tenon {
namespace detail {

/// `nest`, but a single mode stands for itself.
template <typename First, typename... Rest>
constexpr auto join(First first, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return first;
  } else {
    return nest(first, rest...);
  }
}

/// Coalesces the modes from `I` on, behind `done...` and `last`, which may still grow.
template <i32 I, typename Flat, typename Extent, typename Stride, typename... Done>
constexpr auto coalesce_from(Flat flat, Layout<Extent, Stride> last, Done... done) {
  if constexpr (I == Flat::rank) {
    return join(done..., last);
  } else {
    const auto next = mode<I>(flat);
    using End = decltype(last.shape * last.stride);
    if constexpr (is_constant<decltype(next.shape), 1>) {
      return coalesce_from<I + 1>(flat, last, done...);
    } else if constexpr (is_constant<Extent, 1>) {
      return coalesce_from<I + 1>(flat, next, done...);
    } else if constexpr (is_static<End> && std::is_same_v<End, decltype(next.stride)>) {
      return coalesce_from<I + 1>(flat, Layout{last.shape * next.shape, last.stride}, done...);
    } else {
      return coalesce_from<I + 1>(flat, next, done..., last);
    }
  }
}

constexpr i64 at_least_one(i64 number) { return number < 1 ? 1 : number; }

/// How many of `count` indices, `step` apart, fall in a mode of `extent` before it wraps.
constexpr i64 count_within(i64 extent, i64 count, i64 step) {
  return at_least_one((count - 1) * step < extent ? count : ceil_div(extent, at_least_one(step)));
}

/// Whether those indices wrap around the mode in a pattern that a layout can describe.
constexpr bool wraps_evenly(i64 extent, i64 count, i64 step) {
  if (step < 0) return false;
  if (extent == 0 || (count - 1) * step < extent || step % extent == 0) return true;
  return extent % step == 0 && count % (extent / step) == 0;
}

// Not templates, so that they are precompiled.
constexpr void require_regular(bool layout_has_complement) { assert(layout_has_complement); }
constexpr void require_composable(bool tiler_divides_layout) { assert(tiler_divides_layout); }

/// Composes the modes from `I` on with `count:step`, behind `done...`.
template <i32 I, typename Flat, typename Count, typename Step, typename... Done>
constexpr auto compose_from(Flat flat, Count count, Step step, Done... done) {
  const auto extent = mode<I>(flat).shape;
  const auto stride = mode<I>(flat).stride * step;
  if constexpr (is_constant<Count, 1> && sizeof...(Done) > 0) {
    return join(done...);
  } else if constexpr (I + 1 == Flat::rank || is_constant<Count, 1>) {
    return join(done..., Layout{count, stride});
  } else {
    const auto divisible = fold<wraps_evenly>(extent, count, step);
    static_assert(!is_constant<decltype(divisible), 0>,
                  "choose a tiler whose extents and strides divide the layout's extents, or are "
                  "multiples of them");
    if constexpr (!is_static<decltype(divisible)>) require_composable(divisible != 0);
    const auto within = fold<count_within>(extent, count, step);
    const auto next_step = ceil_div(step, fold<at_least_one>(extent));
    if constexpr (is_constant<decltype(within), 1>) {
      return compose_from<I + 1>(flat, count, next_step, done...);
    } else {
      return compose_from<I + 1>(flat, count / within, next_step, done..., Layout{within, stride});
    }
  }
}

/// What the modes of a layout leave free, taken in the order of their strides.
template <i32 Rank>
struct Gaps {
  i64 extents[Rank];
  i64 strides[Rank];
  i64 span = 1;  ///< Of the modes and the gaps together.
  bool regular = true;
};

template <i32 Rank>
constexpr Gaps<Rank> find_gaps(const i64 (&extents)[Rank], const i64 (&strides)[Rank]) {
  Gaps<Rank> gaps{};
  bool taken[Rank] = {};
  for (i32 gap = 0; gap < Rank; ++gap) {
    i32 next = -1;
    for (i32 i = 0; i < Rank; ++i) {
      if (!taken[i] && (next < 0 || strides[i] < strides[next])) next = i;
    }
    taken[next] = true;
    gaps.extents[gap] = 1;
    gaps.strides[gap] = gaps.span;
    if (extents[next] <= 1 || strides[next] == 0) continue;
    gaps.regular &= strides[next] > 0 && strides[next] % gaps.span == 0;
    gaps.extents[gap] = strides[next] / gaps.span;
    gaps.span = extents[next] * strides[next];
  }
  return gaps;
}

template <typename Shape, typename Stride>
constexpr auto find_gaps(const Layout<Shape, Stride>& layout) {
  const auto flat = flatten(layout);
  return find_gaps(to_point(flat.shape).along, to_point(flat.stride).along);
}

/// `operation(mode, part of the tiler)` for each mode that has a part, and the other modes as they
/// are.
template <typename Whole, typename Tiler, typename Operation>
constexpr auto by_mode(Whole whole, Tiler tiler, Operation operation) {
  static_assert(Tiler::rank <= Whole::rank, "give the tiler no more modes than the layout has");
  const auto apply = [&](auto i) {
    if constexpr (i < Tiler::rank) {
      return operation(mode<i>(whole), get<i>(tiler));
    } else {
      return mode<i>(whole);
    }
  };
  return expand<Whole::rank>([&](auto... i) { return nest(apply(i)...); });
}

template <typename T>
concept Number = std::is_convertible_v<T, i64>;

}  // namespace detail

/// The same map from indices, with as few modes as possible: `(2,(1,6)):(1,(6,2))` gives `12:1`.
template <typename Shape, typename Stride>
constexpr auto coalesce(const Layout<Shape, Stride>& layout) {
  return detail::coalesce_from<0>(flatten(layout), Layout<Constant<1>, Constant<0>>{});
}

/// The layout that maps `c` to `layout(tiler(c))`. It is found for each mode of the tiler alone, so
/// their offsets must add up without a carry from one mode of `layout` into the next.
template <typename Shape, typename Stride, typename Tiler>
constexpr auto compose(const Layout<Shape, Stride>& layout, Tiler tiler) {
  if constexpr (detail::is_tuple<Tiler>) {
    return detail::by_mode(layout, tiler, [](auto part, auto by) { return compose(part, by); });
  } else if constexpr (detail::Number<Tiler>) {
    return compose(layout, Layout{tiler, Constant<1>{}});
  } else if constexpr (detail::is_tuple<decltype(Tiler::shape)>) {
    return detail::expand<Tiler::rank>(
        [&](auto... i) { return nest(compose(layout, mode<i>(tiler))...); });
  } else if constexpr (detail::is_tuple<Shape>) {
    return detail::compose_from<0>(coalesce(layout), tiler.shape, tiler.stride);
  } else {
    return Layout{tiler.shape, layout.stride * tiler.stride};
  }
}

/// Where to put copies of `layout` so that they cover the offsets below `bound` once each, in
/// increasing order. In order of stride, each mode must span a divisor of the next one's stride.
template <typename Shape, typename Stride, typename Bound>
constexpr auto complement(const Layout<Shape, Stride>& layout, Bound bound) {
  using namespace detail;
  const auto flat = coalesce(layout);
  using Flat = std::remove_const_t<decltype(flat)>;
  const auto repeats = [&](auto span) {
    return Layout{ceil_div(AsExtent<Bound>(bound), span), span};
  };
  if constexpr (is_static<Flat>) {
    constexpr auto gaps = find_gaps(Flat{});
    static_assert(gaps.regular,
                  "use a layout whose modes do not overlap, and in which each spans a divisor of "
                  "the next larger stride");
    return expand<Flat::rank>([&](auto... i) {
      return coalesce(nest(Layout{constant<gaps.extents[i]>, constant<gaps.strides[i]>}...,
                           repeats(constant<gaps.span>)));
    });
  } else if constexpr (is_constant<decltype(flat.stride), 1>) {
    return repeats(at_least_one(flat.shape));
  } else {
    const auto gaps = find_gaps(flat);
    require_regular(gaps.regular);
    return flatten(nest(strided(gaps.extents, gaps.strides), repeats(gaps.span)));
  }
}

/// Splits a layout in two modes: the elements of a tile, and the tiles. A tuple of tilers splits
/// each mode in place, giving `((tile_m, rest_m), (tile_n, rest_n), ...)`. A last tile may
/// overhang.
template <typename Shape, typename Stride, typename Tiler>
constexpr auto logical_divide(const Layout<Shape, Stride>& layout, Tiler tiler) {
  if constexpr (detail::is_tuple<Tiler>) {
    return detail::by_mode(layout, tiler,
                           [](auto part, auto by) { return logical_divide(part, by); });
  } else if constexpr (detail::Number<Tiler>) {
    const detail::AsExtent<Tiler> extent = tiler;
    return nest(compose(layout, extent),
                compose(layout, Layout{ceil_div(size(layout), extent), extent}));
  } else {
    return compose(layout, nest(tiler, complement(tiler, size(layout))));
  }
}

/// `logical_divide`, grouped as `((tile_m, tile_n), (rest_m, rest_n, ...))`.
template <typename Shape, typename Stride, typename Tiler>
constexpr auto zipped_divide(const Layout<Shape, Stride>& layout, Tiler tiler) {
  using namespace detail;
  if constexpr (is_tuple<Tiler>) {
    const auto parts =
        by_mode(layout, tiler, [](auto part, auto by) { return zipped_divide(part, by); });
    return expand<Tiler::rank>([&](auto... i) {
      return nest(nest(mode<0>(mode<i>(parts))...),
                  by_mode(parts, tiler, [](auto part, auto /*by*/) { return mode<1>(part); }));
    });
  } else {
    return logical_divide(layout, tiler);
  }
}

/// `logical_divide`, grouped as `((tile_m, tile_n), rest_m, rest_n, ...)`.
template <typename Shape, typename Stride, typename Tiler>
constexpr auto tiled_divide(const Layout<Shape, Stride>& layout, Tiler tiler) {
  const auto zipped = zipped_divide(layout, tiler);
  const auto rest = mode<1>(zipped);
  return detail::expand<decltype(rest)::rank>(
      [&](auto... i) { return nest(mode<0>(zipped), mode<i>(rest)...); });
}

/// Repeats `tile` in the order of `pattern`. Mode 0 is the tile, and mode 1 picks a copy of it.
template <typename Tile, typename Pattern>
constexpr auto logical_product(Tile tile, Pattern pattern) {
  return nest(tile, compose(complement(tile, size(tile) * cosize(pattern)), pattern));
}

/// `logical_product` of two layouts of one rank, as a layout of that rank in which each copy of
/// `tile` is a block: `((tile_m, pattern_m), (tile_n, pattern_n), ...)`.
template <typename Tile, typename Pattern>
constexpr auto blocked_product(Tile tile, Pattern pattern) {
  static_assert(Tile::rank == Pattern::rank, "give the tile and the pattern the same rank");
  const auto copies = complement(tile, size(tile) * cosize(pattern));
  return detail::expand<Tile::rank>(
      [&](auto... i) { return nest(nest(mode<i>(tile), compose(copies, mode<i>(pattern)))...); });
}

/// As `blocked_product`, with the copies interleaved: `((pattern_m, tile_m), ...)`.
template <typename Tile, typename Pattern>
constexpr auto raked_product(Tile tile, Pattern pattern) {
  const auto blocked = blocked_product(tile, pattern);
  return detail::expand<Tile::rank>([&](auto... i) {
    return nest(nest(mode<1>(mode<i>(blocked)), mode<0>(mode<i>(blocked)))...);
  });
}

}  // namespace tenon
