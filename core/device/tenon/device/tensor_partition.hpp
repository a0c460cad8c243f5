/// \file
/// The arithmetic under `Tensor::tile`, `distribute` and `vectorize`.
///
/// Each divides every mode into runs of `counts` coordinates. A tile keeps one run, a thread keeps
/// one place in every run, and a vector stands for a whole run. Flat layouts, which nearly all are,
/// go round the algebra because that compiles several times faster.
#pragma once

#include <tenon/device/layout_algebra.hpp>

namespace tenon::detail {

/// The size of each mode.
template <typename Shape, typename Stride>
constexpr auto extents_of(const Layout<Shape, Stride>& layout) {
  if constexpr (is_flat<Shape>) {
    return layout.shape;
  } else {
    return expand<rank_of<Shape>>([&](auto... i) { return tuple(size(mode<i>(layout))...); });
  }
}

/// The places within one run.
template <typename Shape, typename Stride, typename Counts>
constexpr auto within_runs(const Layout<Shape, Stride>& layout, Counts counts) {
  if constexpr (is_flat<Shape>) {
    return Layout<Counts, Stride>{counts, layout.stride};
  } else {
    return compose(layout, counts);
  }
}

template <i32... I, typename... Extents, typename... Strides, typename... Counts>
constexpr auto across_flat_runs(const Slots<Indices<I...>, Extents...>& shape,
                                const Slots<Indices<I...>, Strides...>& stride,
                                const Slots<Indices<I...>, Counts...>& counts) {
  return Layout{tuple(ceil_div(shape.Slot<I, Extents>::value, counts.Slot<I, Counts>::value)...),
                tuple(stride.Slot<I, Strides>::value * counts.Slot<I, Counts>::value...)};
}

/// The starts of the runs.
template <typename Shape, typename Stride, typename Counts>
constexpr auto across_runs(const Layout<Shape, Stride>& layout, Counts counts) {
  if constexpr (is_flat<Shape>) {
    return across_flat_runs(layout.shape, layout.stride, counts);
  } else {
    return by_mode(layout, counts,
                   [](auto part, auto count) { return mode<1>(logical_divide(part, count)); });
  }
}

/// The offset of `point`, which has an integer for each mode.
template <typename LayoutType, i32... I>
constexpr auto offset_at(const LayoutType& layout, const Point<sizeof...(I)>& point,
                         Indices<I...> /*modes*/) {
  return layout(point.along[I]...);
}

/// Whether runs of `Count` fill `Extent` exactly, as far as is known at compile time.
template <typename Extent, typename Count>
inline constexpr bool may_divide = true;
template <i64 Extent, i64 Count>
inline constexpr bool may_divide<Constant<Extent>, Constant<Count>> =
    Count > 0 && Extent % Count == 0;

template <typename Extents, typename Counts>
inline constexpr bool may_divide_all = true;
template <typename... Extents, typename... Counts>
  requires(sizeof...(Extents) == sizeof...(Counts))
inline constexpr bool may_divide_all<Tuple<Extents...>, Tuple<Counts...>> =
    (may_divide<Extents, Counts> && ...);

/// Whether every extent and stride is a constant, and each offset below the size occurs once.
template <typename LayoutType>
consteval bool is_constant_permutation() {
  if constexpr (is_static<LayoutType>) {
    const auto gaps = find_gaps(LayoutType{});
    for (const i64 extent : gaps.extents) {
      if (extent != 1) return false;
    }
    return gaps.regular && gaps.span == size(LayoutType{});
  }
  return false;
}

constexpr i32 place_of_thread(i32 thread, i64 extent, i64 stride) {
  return static_cast<i32>(static_cast<u32>(thread) / static_cast<u32>(at_least_one(stride)) %
                          static_cast<u32>(extent));
}

/// The coordinate at which a layout of threads holds `thread`, as an integer for each mode.
template <typename Shape, typename Stride, i32... I>
constexpr Point<sizeof...(I)> place_of_thread(i32 thread, Layout<Shape, Stride> threads,
                                              Indices<I...> /*modes*/) {
  if constexpr (is_flat<Shape>) {
    constexpr auto extents = to_point(Shape{});
    constexpr auto strides = to_point(Stride{});
    return {{place_of_thread(thread, extents.along[I], strides.along[I])...}};
  } else {
    const auto index_in = [&](auto flat) {
      const auto modes = std::make_integer_sequence<i32, decltype(flat)::rank>{};
      return offset_at(Layout{flat.shape, dense_strides<false>(flat.shape)},
                       place_of_thread(thread, flat, modes), modes);
    };
    return {{index_in(flatten(mode<I>(threads)))...}};
  }
}

/// Whether a layout with at most one extent above 1 is known to cover consecutive elements.
template <typename Shape, typename Stride>
inline constexpr bool is_contiguous =
    is_constant<Shape, 1> || (!is_tuple<Shape> && is_constant<Stride, 1>);
template <typename... Shapes, typename... Strides>
inline constexpr bool is_contiguous<Tuple<Shapes...>, Tuple<Strides...>> =
    (is_contiguous<Shapes, Strides> && ...);

/// Whether no stride that is known at compile time starts a vector off a multiple of `Width`.
template <i32 Width, typename Shape, typename Stride>
inline constexpr bool may_align = is_constant<Shape, 1> || may_divide<Stride, Constant<Width>>;
template <i32 Width, typename... Shapes, typename... Strides>
inline constexpr bool may_align<Width, Tuple<Shapes...>, Tuple<Strides...>> =
    (may_align<Width, Shapes, Strides> && ...);

}  // namespace tenon::detail
