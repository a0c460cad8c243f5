/// \file
/// The arithmetic of one mode under `Tensor::tile`, `distribute` and `vectorize`.
///
/// Each divides a mode into runs of `count` coordinates. A tile keeps one run, a thread keeps one
/// place in every run, and a vector stands for a whole run.
#pragma once

#include <tenon/device/layout_algebra.hpp>

namespace tenon::detail {

/// The places within one run.
template <typename Mode, typename Count>
constexpr auto within_run(Mode mode, Count count) {
  return compose(mode, Layout{count, Constant<1>{}});
}

/// The starts of the runs.
template <typename Mode, typename Count>
constexpr auto across_runs(Mode mode, Count count) {
  return compose(mode, Layout{ceil_div(size(mode), count), count});
}

/// Whether runs of `Count` fill `Extent` exactly, as far as is known at compile time.
template <typename Extent, typename Count>
inline constexpr bool may_divide = true;
template <i64 Extent, i64 Count>
inline constexpr bool may_divide<Constant<Extent>, Constant<Count>> =
    Count > 0 && Extent % Count == 0;

/// The size of each mode.
template <typename LayoutType>
constexpr auto extents_of(LayoutType layout) {
  return expand<LayoutType::rank>([&](auto... i) { return tuple(size(mode<i>(layout))...); });
}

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
    const auto gaps = find_gaps(flatten(LayoutType{}));
    for (const i64 extent : gaps.extents) {
      if (extent != 1) return false;
    }
    return gaps.regular && gaps.span == size(LayoutType{});
  }
  return false;
}

/// The coordinate at which one mode of a layout of threads holds `thread`.
template <typename Mode>
constexpr i32 place_of_thread(Mode threads, i32 thread) {
  if constexpr (is_tuple<decltype(threads.shape())>) {
    const auto extents = extents_of(threads);
    return expand<Mode::rank>([&](auto... i) {
      return static_cast<i32>(
          ((place_of_thread(mode<i>(threads), thread) * partial_product<0, i>(extents)) + ...));
    });
  } else {
    const auto period = static_cast<u32>(at_least_one(threads.stride()));
    return static_cast<i32>(static_cast<u32>(thread) / period % static_cast<u32>(threads.shape()));
  }
}

/// Whether no stride that is known at compile time starts a vector off a multiple of `Width`.
template <i32 Width, typename Shape, typename Stride>
inline constexpr bool may_align = is_constant<Shape, 1> || may_divide<Stride, Constant<Width>>;
template <i32 Width, typename... Shapes, typename... Strides>
inline constexpr bool may_align<Width, Tuple<Shapes...>, Tuple<Strides...>> =
    (may_align<Width, Shapes, Strides> && ...);

}  // namespace tenon::detail
