/// \file
/// Copies between tensors: by one thread, by many together, and without waiting.
///
/// The destination comes first. Either side may be an `ArrayTensor`. Elements past the edge of a
/// masked source read as zero, and those past the edge of a masked destination are left alone.
#pragma once

#include <tenon/device/extent_check.hpp>
#include <tenon/device/tensor.hpp>

namespace tenon {
namespace detail {

template <typename To, typename From>
constexpr void check_copy(const To& to, const From& from) {
  using ToExtents = decltype(extents_of(to.layout()));
  using FromExtents = decltype(extents_of(from.layout()));
  static_assert(To::rank == From::rank, "copy between tensors of the same rank");
  static_assert(To::width == From::width, "vectorize both sides of a copy by the same width");
  static_assert(may_be_equal<ToExtents, FromExtents>,
                "copy between tensors of the same extents: tile or slice the larger one");
  if constexpr (!is_static<ToExtents> || !is_static<FromExtents>) {
    const auto expected = to_point(extents_of(to.layout()));
    const auto found = to_point(extents_of(from.layout()));
    ExtentCheck check;
    for (i32 i = 0; i < To::rank; ++i) check.expect(found.along[i], expected.along[i]);
    check.finish();
  }
}

/// Calls `visit` with each coordinate that starts with `outer`, the last mode varying fastest.
template <bool Unrolled, i32 Rank, typename Visit, typename... Outer>
constexpr void visit_points(const Point<Rank>& extents, const Visit& visit, Outer... outer) {
  if constexpr (sizeof...(Outer) == Rank) {
    visit(outer...);
  } else if constexpr (Unrolled) {
    const auto extent = static_cast<i32>(extents.along[sizeof...(Outer)]);
#pragma unroll
    for (i32 i = 0; i < extent; ++i) visit_points<Unrolled>(extents, visit, outer..., i);
  } else {
    const i64 extent = extents.along[sizeof...(Outer)];
    for (i64 i = 0; i < extent; ++i) visit_points<Unrolled>(extents, visit, outer..., i);
  }
}

/// Registers can only be named by constants, so loops over what could fit in them are unrolled.
template <typename Shape, typename Stride, typename Visit>
constexpr void for_each_coordinate(const Layout<Shape, Stride>& layout, const Visit& visit) {
  constexpr bool may_be_in_registers = is_static<Shape> && constant_product<Shape> <= 128;
  visit_points<may_be_in_registers>(to_point(extents_of(layout)), visit);
}

}  // namespace detail

/// Sets every element of `to`, on the calling thread alone.
template <detail::Viewable To, typename T>
constexpr void fill(To&& to, T value) {
  const auto destination = detail::view_of(to);
  using Element = typename decltype(destination)::Element;
  detail::for_each_coordinate(destination.layout(), [&](auto... at) {
    destination.store(static_cast<Element>(value), at...);
  });
}

/// Copies each element on the calling thread alone, and converts it as `cast` does.
template <detail::Viewable To, detail::Viewable From>
constexpr void copy(To&& to, const From& from) {
  const auto destination = detail::view_of(to);
  const auto source = detail::view_of(from);
  using Element = typename decltype(destination)::Element;
  detail::check_copy(destination, source);
  detail::for_each_coordinate(destination.layout(), [&](auto... at) {
    if constexpr (std::is_same_v<Element, typename decltype(source)::Element>) {
      destination.store(source.load(at...), at...);
    } else {
      destination.store(cast<Element>(source.load(at...)), at...);
    }
  });
}

/// Copies cooperatively: each of `threads` copies the share that `distribute` gives it. A `barrier`
/// must follow before a thread reads what another has copied.
template <detail::Viewable To, detail::Viewable From, typename Threads>
constexpr void copy(To&& to, const From& from, Threads threads, i32 thread = linear_thread_idx()) {
  copy(detail::view_of(to).distribute(threads, thread),
       detail::view_of(from).distribute(threads, thread));
}

/// Starts to copy from global to shared memory, on the calling thread alone. The data is there
/// after `async_commit` and `async_wait`. Vectorize both sides to 16 bytes: other widths,
/// misaligned vectors, and targets without `Capability::async_copy` copy before this returns.
template <detail::Viewable To, detail::Viewable From>
TN_INLINE void async_copy(To&& to, const From& from) {
  const auto destination = detail::view_of(to);
  const auto source = detail::view_of(from);
  using Destination = decltype(destination);
  using Element = typename Destination::Element;
  static_assert(std::is_same_v<Element, typename decltype(source)::Element>,
                "use copy() to convert elements: async_copy() only moves bytes");
  if constexpr (intrinsic::has_async_copy_16 && sizeof(typename Destination::Value) == 16 &&
                !Destination::is_masked) {
    detail::check_copy(destination, source);
    detail::for_each_coordinate(destination.layout(), [&](auto... at) {
      const i32 count = source.count_inside(at...);
      // The intrinsic could zero a whole vector too, but may want a valid address even so.
      if (source.is_masked &&
          (count == 0 || reinterpret_cast<u64>(source.address(at...)) % 16 != 0)) {
        destination.store(source.load(at...), at...);
      } else {
        intrinsic::async_copy_16(destination.address(at...), source.address(at...),
                                 count * sizeof(Element));
      }
    });
  } else {
    copy(destination, source);
  }
}

/// Starts to copy cooperatively. A `barrier` must follow `async_wait` before a thread reads what
/// another has copied.
template <detail::Viewable To, detail::Viewable From, typename Threads>
TN_INLINE void async_copy(To&& to, const From& from, Threads threads,
                          i32 thread = linear_thread_idx()) {
  async_copy(detail::view_of(to).distribute(threads, thread),
             detail::view_of(from).distribute(threads, thread));
}

/// Closes the group of the asynchronous copies that this thread has started since its last group.
TN_INLINE void async_commit() {
  if constexpr (intrinsic::has_async_commit) intrinsic::async_commit();
}

/// Waits for this thread's groups of copies, all but the latest `Pending`.
template <i32 Pending = 0>
TN_INLINE void async_wait() {
  static_assert(Pending >= 0 && Pending <= 7, "leave 0 to 7 groups of copies pending");
  if constexpr (intrinsic::has_async_wait) intrinsic::async_wait(Pending);
}

}  // namespace tenon
