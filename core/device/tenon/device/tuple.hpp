/// \file
/// Nested tuples of compile-time and run-time integers: shapes, strides and coordinates.
#pragma once

#include <utility>

#include <tenon/device/constant.hpp>

namespace tenon {
namespace detail {

// Compile time goes with the number of functions instantiated. So tuples and layouts are
// aggregates, and what every tensor needs takes a tuple as `Slots`, which names its elements in one
// step.

template <i32 I, typename T>
struct Slot {
  [[no_unique_address]] T value;
};

template <i32... I>
using Indices = std::integer_sequence<i32, I...>;

template <typename Sequence, typename... Ts>
struct Slots;

template <i32... I, typename... Ts>
struct Slots<Indices<I...>, Ts...> : Slot<I, Ts>... {};

template <typename Sequence>
struct Expansion;

template <i32... I>
struct Expansion<Indices<I...>> {
  template <typename Function>
  constexpr auto operator()(Function function) const {
    return function(Constant<I>{}...);
  }
};

/// `expand<3>(f)` is `f(0_c, 1_c, 2_c)`.
template <i32 Count>
inline constexpr Expansion<std::make_integer_sequence<i32, Count>> expand{};

}  // namespace detail

/// A fixed list of `i64`s, constants and further tuples. `tuple` makes one.
template <typename... Ts>
struct Tuple : detail::Slots<std::make_integer_sequence<i32, sizeof...(Ts)>, Ts...> {
  /// How many elements it has at its top level.
  static constexpr i32 rank = sizeof...(Ts);
};

/// Makes a tuple, as in `tuple(rows, tuple(2_c, 4_c))`. Run-time integers become `i64`.
template <typename... Ts>
constexpr Tuple<detail::AsExtent<Ts>...> tuple(Ts... values) {
  return {{{static_cast<detail::AsExtent<Ts>>(values)}...}};
}

/// Element `I` of a tuple.
template <i32 I, typename... Ts>
constexpr auto get(const Tuple<Ts...>& values) {
  static_assert(I >= 0 && I < sizeof...(Ts), "ask for an element or a mode below the rank");
  return static_cast<const detail::Slot<I, __type_pack_element<I, Ts...>>&>(values).value;
}

namespace detail {

template <typename T>
inline constexpr bool is_tuple = false;
template <typename... Ts>
inline constexpr bool is_tuple<Tuple<Ts...>> = true;

/// A bare integer counts as a tuple of one.
template <typename T>
inline constexpr i32 rank_of = 1;
template <typename... Ts>
inline constexpr i32 rank_of<Tuple<Ts...>> = sizeof...(Ts);

/// Whether two tuples are nested alike.
template <typename A, typename B>
inline constexpr bool congruent = !is_tuple<A> && !is_tuple<B>;
template <typename... As, typename... Bs>
  requires(sizeof...(As) == sizeof...(Bs))
inline constexpr bool congruent<Tuple<As...>, Tuple<Bs...>> = (congruent<As, Bs> && ...);

/// Whether it is a tuple with no tuple in it.
template <typename T>
inline constexpr bool is_flat = false;
template <typename... Ts>
inline constexpr bool is_flat<Tuple<Ts...>> = !(is_tuple<Ts> || ...);

/// The product of the integers in a shape of constants.
template <typename Shape>
inline constexpr i64 constant_product = 0;
template <i64 N>
inline constexpr i64 constant_product<Constant<N>> = N;
template <typename... Ts>
inline constexpr i64 constant_product<Tuple<Ts...>> = (constant_product<Ts> * ... * 1);

/// The product of all the integers in `shape`.
template <typename Shape>
constexpr auto product(Shape shape) {
  if constexpr (is_static<Shape>) {
    return Constant<constant_product<Shape>>{};
  } else if constexpr (is_tuple<Shape>) {
    return expand<Shape::rank>([&](auto... i) { return (product(get<i>(shape)) * ...); });
  } else {
    return shape;
  }
}

/// The product of elements `Begin` to `End` of a flat tuple.
template <i32 Begin, i32 End, i32... I, typename... Ts>
constexpr auto partial_product(const Slots<Indices<I...>, Ts...>& values) {
  if constexpr (((I < Begin || I >= End || is_static<Ts>) && ...)) {
    return Constant<((I < Begin || I >= End ? 1 : constant_product<Ts>)*...)>{};
  } else {
    return ((I < Begin || I >= End ? 1 : i64{values.Slot<I, Ts>::value}) * ...);
  }
}

/// A flat tuple as plain numbers, for code that depends on the rank alone.
template <i32 Rank>
struct Point {
  i64 along[Rank];

  constexpr i64& last() { return along[Rank - 1]; }
  constexpr i64 last() const { return along[Rank - 1]; }
};

template <i32... I, typename... Ts>
constexpr Point<sizeof...(I)> to_point(const Slots<Indices<I...>, Ts...>& values) {
  return {{values.Slot<I, Ts>::value...}};
}

/// The integers of `done` and then those of `next` and `rest`, without their nesting.
template <typename Done, typename Next, typename... Rest>
constexpr auto append_leaves(Done done, Next next, Rest... rest) {
  if constexpr (sizeof...(Rest) > 0) {
    return append_leaves(append_leaves(done, next), rest...);
  } else if constexpr (is_tuple<Next>) {
    return expand<Next::rank>([&](auto... i) { return append_leaves(done, get<i>(next)...); });
  } else {
    return expand<Done::rank>([&](auto... i) { return tuple(get<i>(done)..., next); });
  }
}

}  // namespace detail

/// Prints as `(4,(2,3))`.
template <typename... Ts>
TN_INLINE void print_to(Printer& out, const Tuple<Ts...>& values) {
  out('(');
  detail::expand<sizeof...(Ts)>(
      [&](auto... i) { ((i == 0 ? void() : out(','), out(get<i>(values))), ...); });
  out(')');
}

}  // namespace tenon
