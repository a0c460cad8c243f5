/// \file
/// Swizzles, which spread a tile's columns over the banks of shared memory.
#pragma once

#include <tenon/device/layout.hpp>

namespace tenon {

/// A permutation of offsets, counted in elements. It flips the `Bits` bits from bit `Base` up by
/// the bits `Shift` places above them. Runs of `2^Base` elements stay together.
template <i32 Bits, i32 Base, i32 Shift>
struct Swizzle {
  static_assert(Bits >= 0 && Base >= 0 && Shift >= Bits,
                "give the swizzle a Shift of at least Bits, so that it is a permutation");

  /// How many consecutive elements stay together.
  static constexpr i64 run = i64{1} << Base;
  /// No element leaves its aligned group of this many.
  static constexpr i64 group = run << Bits;

  /// Where `offset` goes. Applying it twice gives `offset` again.
  template <typename Offset>
  constexpr Offset operator()(Offset offset) const {
    return offset ^ ((offset >> Shift) & static_cast<Offset>(group - run));
  }
};

/// A layout whose offsets then pass through a swizzle. `compose` makes one.
template <typename SwizzleType, typename LayoutType>
struct SwizzledLayout {
  /// The layout before the swizzle.
  [[no_unique_address]] LayoutType unswizzled;

  /// The offset of a coordinate, given as to a `Layout`.
  template <typename... Coordinates>
  constexpr auto operator()(Coordinates... coordinates) const {
    return SwizzleType{}(unswizzled(coordinates...));
  }
};

/// The layout that maps `c` to `swizzle(layout(c))`.
template <i32 Bits, i32 Base, i32 Shift, typename Shape, typename Stride>
constexpr SwizzledLayout<Swizzle<Bits, Base, Shift>, Layout<Shape, Stride>> compose(
    Swizzle<Bits, Base, Shift> /*swizzle*/, const Layout<Shape, Stride>& layout) {
  return {layout};
}

/// How many coordinates a swizzled layout has.
template <typename SwizzleType, typename LayoutType>
constexpr auto size(const SwizzledLayout<SwizzleType, LayoutType>& layout) {
  return size(layout.unswizzled);
}

/// The storage that a swizzled layout needs: a whole number of the swizzle's groups.
template <typename SwizzleType, typename LayoutType>
constexpr auto cosize(const SwizzledLayout<SwizzleType, LayoutType>& layout) {
  constexpr Constant<SwizzleType::group> group;
  return ceil_div(cosize(layout.unswizzled), group) * group;
}

/// Prints as `swizzle<3,3,3> o (8,64):(64,1)`.
template <i32 Bits, i32 Base, i32 Shift, typename LayoutType>
TN_INLINE void print_to(Printer& out,
                        const SwizzledLayout<Swizzle<Bits, Base, Shift>, LayoutType>& layout) {
  out("swizzle<", Bits, ',', Base, ',', Shift, "> o ", layout.unswizzled);
}

namespace detail {

/// A tensor's position in swizzled memory. The swizzle applies to offsets from the start of the
/// whole, so a part of it cannot make do with a plain pointer.
template <typename T, typename SwizzleType>
struct SwizzledPointer {
  T* start;
  i32 offset = 0;

  constexpr SwizzledPointer operator+(i32 step) const { return {start, offset + step}; }
  constexpr T& operator[](i32 step) const { return start[SwizzleType{}(offset + step)]; }
};

/// Whether vectors of `Width` elements stay in one piece.
template <typename Pointer, i32 Width>
inline constexpr bool keeps_vectors = true;
template <typename T, typename SwizzleType, i32 Width>
inline constexpr bool keeps_vectors<SwizzledPointer<T, SwizzleType>, Width> =
    SwizzleType::run % Width == 0;

}  // namespace detail
}  // namespace tenon
