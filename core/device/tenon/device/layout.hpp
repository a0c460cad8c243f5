/// \file
/// `Layout`: a map from coordinates to offsets. docs/layouts.md is the guide.
#pragma once

#include <tenon/device/tuple.hpp>

namespace tenon {
namespace detail {

/// The coordinate of element `index` of `shape`, an integer for each top-level mode. The first mode
/// varies fastest, and the last has no end. Unsigned division is the cheaper one.
template <typename Offset, typename Shape>
constexpr auto split_index(Offset index, Shape shape) {
  using Unsigned = std::make_unsigned_t<Offset>;
  auto rest = static_cast<Unsigned>(index);
  const auto take = [&](Unsigned extent, bool last) {
    if (last) return rest;
    const Unsigned part = rest % extent;
    rest /= extent;
    return part;
  };
  return expand<Shape::rank>([&](auto... i) {
    const Unsigned parts[] = {take(product(get<i>(shape)), i + 1 == Shape::rank)...};
    return tuple(parts[i]...);
  });
}

template <typename Offset, typename Coordinate, typename Shape, typename Stride>
constexpr Offset offset_of(Coordinate coordinate, Shape shape, Stride stride) {
  if constexpr (rank_of<Coordinate> != rank_of<Shape> && is_tuple<Coordinate>) {
    static_assert(rank_of<Coordinate> == rank_of<Shape>,
                  "give one coordinate for each mode of the layout, or a single index");
    return 0;
  } else if constexpr (is_tuple<Coordinate> && is_tuple<Shape>) {
    return expand<Shape::rank>([&](auto... i) {
      return (offset_of<Offset>(get<i>(coordinate), get<i>(shape), get<i>(stride)) + ...);
    });
  } else if constexpr (is_tuple<Coordinate>) {
    return offset_of<Offset>(get<0>(coordinate), shape, stride);
  } else if constexpr (is_tuple<Shape>) {
    return offset_of<Offset>(split_index<Offset>(coordinate, shape), shape, stride);
  } else {
    return static_cast<Offset>(coordinate) * static_cast<Offset>(stride);
  }
}

/// `offset_of` for one integer to each mode of a flat layout.
template <typename Offset, i32... I, typename... Strides, typename... Coordinates>
constexpr Offset flat_offset(const Slots<Indices<I...>, Strides...>& stride,
                             Coordinates... coordinates) {
  return ((static_cast<Offset>(coordinates) * static_cast<Offset>(stride.Slot<I, Strides>::value)) +
          ...);
}

constexpr i64 reach_of_mode(i64 extent, i64 stride) {
  return (extent - 1) * (stride < 0 ? -stride : stride);
}

/// The distance between the lowest offset and the highest.
template <typename Shape, typename Stride>
constexpr i64 reach(Shape shape, Stride stride) {
  if constexpr (is_tuple<Shape>) {
    return expand<Shape::rank>(
        [&](auto... i) { return (reach(get<i>(shape), get<i>(stride)) + ...); });
  } else {
    return reach_of_mode(shape, stride);
  }
}

/// `reach` for a layout of constants.
template <typename Shape, typename Stride>
inline constexpr i64 constant_reach =
    reach_of_mode(constant_product<Shape>, constant_product<Stride>);
template <typename... Shapes, typename... Strides>
inline constexpr i64 constant_reach<Tuple<Shapes...>, Tuple<Strides...>> =
    (constant_reach<Shapes, Strides> + ...);

constexpr i64 cosize_of(i64 size, i64 reach) { return size == 0 ? 0 : reach + 1; }

template <typename Shape, typename Stride>
using OffsetType = std::conditional_t<is_static<Shape> && is_static<Stride> &&
                                          constant_product<Shape> <= __INT_MAX__ &&
                                          constant_reach<Shape, Stride> <= __INT_MAX__,
                                      i32, i64>;

template <bool LastIsFastest, i32... I, typename... Extents>
constexpr auto dense_strides(const Slots<Indices<I...>, Extents...>& shape) {
  return tuple(
      partial_product<(LastIsFastest ? I + 1 : 0), (LastIsFastest ? sizeof...(I) : I)>(shape)...);
}

}  // namespace detail

/// Maps each coordinate within `Shape` to the sum of its parts times their strides. The shape and
/// the stride are two integers, or two tuples that are nested alike; each element at their top
/// level is a *mode*. Any integer may be a constant, and only the others are stored.
///
///     const Layout layout{tuple(rows, 8_c), tuple(8_c, 1_c)};
template <typename Shape, typename Stride>
struct Layout {
  static_assert(detail::congruent<Shape, Stride>,
                "give the layout one stride for each extent, nested in the same way");

  /// How many modes it has.
  static constexpr i32 rank = detail::rank_of<Shape>;

  /// The extents.
  [[no_unique_address]] Shape shape;
  /// The strides, in elements.
  [[no_unique_address]] Stride stride;

  /// The offset of a coordinate for each mode, of a tuple of those, or of one index that counts
  /// through the shape with the first mode fastest. A nested mode takes an index or a tuple in
  /// turn. The result is `i32` for a small layout that is known at compile time, and otherwise
  /// `i64`.
  template <typename... Coordinates>
  constexpr auto operator()(Coordinates... coordinates) const {
    using Offset = detail::OffsetType<Shape, Stride>;
    if constexpr (detail::is_flat<Shape> && sizeof...(Coordinates) == rank &&
                  !(detail::is_tuple<Coordinates> || ...)) {
      return detail::flat_offset<Offset>(stride, static_cast<Offset>(coordinates)...);
    } else if constexpr (sizeof...(Coordinates) == 1) {
      return detail::offset_of<Offset>(coordinates..., shape, stride);
    } else {
      return detail::offset_of<Offset>(tuple(coordinates...), shape, stride);
    }
  }
};

template <typename Shape, typename Stride>
Layout(Shape, Stride) -> Layout<detail::AsExtent<Shape>, detail::AsExtent<Stride>>;

/// How many coordinates a layout has.
template <typename Shape, typename Stride>
constexpr auto size(const Layout<Shape, Stride>& layout) {
  return detail::product(layout.shape);
}

/// How many elements lie from a layout's lowest offset to its highest: the storage that it needs.
template <typename Shape, typename Stride>
constexpr auto cosize(const Layout<Shape, Stride>& layout) {
  using namespace detail;
  if constexpr (is_static<Shape> && is_static<Stride>) {
    return Constant<cosize_of(constant_product<Shape>, constant_reach<Shape, Stride>)>{};
  } else {
    return cosize_of(size(layout), reach(layout.shape, layout.stride));
  }
}

/// Mode `I` of a layout, as a layout.
template <i32 I, typename Shape, typename Stride>
constexpr auto mode(const Layout<Shape, Stride>& layout) {
  if constexpr (detail::is_tuple<Shape>) {
    return Layout{get<I>(layout.shape), get<I>(layout.stride)};
  } else {
    static_assert(I == 0, "ask for an element or a mode below the rank");
    return layout;
  }
}

/// The layout that has `modes` as its modes.
template <typename... Shapes, typename... Strides>
constexpr auto nest(const Layout<Shapes, Strides>&... modes) {
  return Layout{tuple(modes.shape...), tuple(modes.stride...)};
}

/// The same map with no nesting.
template <typename Shape, typename Stride>
constexpr auto flatten(const Layout<Shape, Stride>& layout) {
  if constexpr (detail::is_flat<Shape>) {
    return layout;
  } else {
    return Layout{detail::append_leaves(Tuple<>{}, layout.shape),
                  detail::append_leaves(Tuple<>{}, layout.stride)};
  }
}

/// The dense layout whose last mode is contiguous, as in `row_major(rows, 64_c)`.
template <typename First, typename... Rest>
constexpr auto row_major(First first, Rest... rest) {
  const auto shape = tuple(first, rest...);
  return Layout{shape, detail::dense_strides<true>(shape)};
}

/// The dense layout whose first mode is contiguous.
template <typename First, typename... Rest>
constexpr auto column_major(First first, Rest... rest) {
  const auto shape = tuple(first, rest...);
  return Layout{shape, detail::dense_strides<false>(shape)};
}

/// `row_major` with constant extents, as in `row_major<64, 8>()`.
template <i64... Extents>
constexpr auto row_major() {
  return row_major(Constant<Extents>{}...);
}

/// `column_major` with constant extents.
template <i64... Extents>
constexpr auto column_major() {
  return column_major(Constant<Extents>{}...);
}

/// The layout with run-time extents and strides from two arrays, such as a kernel's arguments.
template <i32 Rank>
constexpr auto strided(const i64 (&extents)[Rank], const i64 (&strides)[Rank]) {
  return detail::expand<Rank>(
      [&](auto... i) { return Layout{tuple(extents[i]...), tuple(strides[i]...)}; });
}

/// Prints as `shape:stride`, such as `(4,(2,3)):(6,(1,2))`.
template <typename Shape, typename Stride>
TN_INLINE void print_to(Printer& out, const Layout<Shape, Stride>& layout) {
  out(layout.shape, ':', layout.stride);
}

}  // namespace tenon
