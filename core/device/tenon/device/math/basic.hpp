/// \file
/// The math functions whose results are exact or correctly rounded. Each takes numbers or vectors.
#pragma once

#include <limits>
#include <type_traits>

#include <tenon/device/cast.hpp>
#include <tenon/device/lanes.hpp>
#include <tenon/device/narrow_float.hpp>
#include <tenon/device/target.hpp>

namespace tenon {
namespace detail {

// `x` in the type that math on it is done in: f32 or f64 lanes.
template <typename V>
TN_INLINE constexpr auto widen(const V& x) {
  static_assert(is_float<LaneType<V>>,
                "convert the argument to a floating-point type first, as in cast<f32>(x)");
  return cast<std::conditional_t<std::is_same_v<LaneType<V>, f64>, f64, f32>>(x);
}

template <typename T>
inline constexpr UnsignedLike<T> sign_bit_of = UnsignedLike<T>{1} << (8 * sizeof(T) - 1);

template <typename T>
inline constexpr T infinity_of = std::numeric_limits<T>::infinity();

template <typename T>
inline constexpr T nan_of = std::numeric_limits<T>::quiet_NaN();

// On a CPU, LLVM would narrow its `minnum` of two widened f16 values, and then call a function.
template <typename V>
inline constexpr bool uses_minnum =
    std::is_floating_point_v<LaneType<V>> && target::simd_bytes == 0;

}  // namespace detail

/// The magnitude of `x`. The most negative integer is its own.
template <Numeric V>
TN_INLINE constexpr V abs(const V& x) {
  using T = LaneType<V>;
  if constexpr (std::is_floating_point_v<T>) {
    if (__builtin_is_constant_evaluated()) return select(x <= T(0), T(0) - x, x);
    return detail::from_native<V>(__builtin_elementwise_abs(detail::to_native(x)));
  } else if constexpr (is_narrow_float<T>) {
    return select(detail::bits_of(x) >= detail::sign_bit_of<T>, -x, x);
  } else {
    const auto negated = detail::BitsOf<V>(detail::BitsOf<V>(0) - detail::bits_of(x));
    return select(x < V(0), detail::from_bits<V>(negated), x);
  }
}

/// Whether `x` is NaN.
template <Numeric V>
TN_INLINE constexpr WithLanes<V, bool> isnan(const V& x) {
  return detail::is_nan(x);
}

/// Whether `x` is an infinity of either sign.
template <Numeric V>
TN_INLINE constexpr WithLanes<V, bool> isinf(const V& x) {
  const auto wide = detail::widen(x);
  return abs(wide) == detail::infinity_of<Widened<LaneType<V>>>;
}

/// Whether `x` is neither infinite nor NaN.
template <Numeric V>
TN_INLINE constexpr WithLanes<V, bool> isfinite(const V& x) {
  const auto wide = detail::widen(x);
  return abs(wide) < detail::infinity_of<Widened<LaneType<V>>>;
}

/// Whether `x` is finite, and neither zero nor subnormal in its own type.
template <Numeric V>
TN_INLINE constexpr WithLanes<V, bool> isnormal(const V& x) {
  return isfinite(x) && abs(x) >= std::numeric_limits<LaneType<V>>::min();
}

/// Whether the sign bit of `x` is set, as it is in -0.
template <Numeric V>
TN_INLINE constexpr WithLanes<V, bool> signbit(const V& x) {
  return detail::bits_of(x) >= detail::sign_bit_of<LaneType<V>>;
}

/// The magnitude of `x` with the sign of `sign`.
template <Numeric A, Numeric B, typename V = detail::Common<A, B>>
TN_INLINE V copysign(const A& x, const B& sign) {
  if constexpr (is_narrow_float<LaneType<V>>) {
    return select(signbit(V(x)) == signbit(V(sign)), V(x), -V(x));
  } else {
    return detail::from_native<V>(__builtin_elementwise_copysign(
        detail::to_native(detail::widen(V(x))), detail::to_native(V(sign))));
  }
}

/// The smaller of two values, in the type of their sum. If one is NaN, the other.
template <Numeric A, Numeric B, typename V = detail::Common<A, B>>
TN_INLINE constexpr V min(const A& a, const B& b) {
  const V x(a);
  const V y(b);
  if constexpr (detail::uses_minnum<V>) {
    if (!__builtin_is_constant_evaluated()) {
      return detail::from_native<V>(
          __builtin_elementwise_minnum(detail::to_native(x), detail::to_native(y)));
    }
  }
  return select(isnan(y), x, select(x < y, x, y));
}

/// The larger of two values, in the type of their sum. If one is NaN, the other.
template <Numeric A, Numeric B, typename V = detail::Common<A, B>>
TN_INLINE constexpr V max(const A& a, const B& b) {
  const V x(a);
  const V y(b);
  if constexpr (detail::uses_minnum<V>) {
    if (!__builtin_is_constant_evaluated()) {
      return detail::from_native<V>(
          __builtin_elementwise_maxnum(detail::to_native(x), detail::to_native(y)));
    }
  }
  return select(isnan(y), x, select(x > y, x, y));
}

/// `x`, or the nearer of `low` and `high` if it lies outside them. NaN stays NaN.
template <Numeric X, Numeric Low, Numeric High,
          typename V = detail::Common<X, detail::Common<Low, High>>>
TN_INLINE constexpr V clamp(const X& x, const Low& low, const High& high) {
  const V raised = select(V(x) < V(low), V(low), V(x));
  return select(raised > V(high), V(high), raised);
}

// A built-in function cannot be passed as an argument.
#define TN_APPLY_BUILTIN(builtin, x)                                 \
  cast<LaneType<V>>(detail::from_native<decltype(detail::widen(x))>( \
      builtin(detail::to_native(detail::widen(x)))))

/// The largest whole number that is not above `x`.
template <Numeric V>
TN_INLINE V floor(const V& x) {
  return TN_APPLY_BUILTIN(__builtin_elementwise_floor, x);
}

/// The smallest whole number that is not below `x`.
template <Numeric V>
TN_INLINE V ceil(const V& x) {
  return TN_APPLY_BUILTIN(__builtin_elementwise_ceil, x);
}

/// `x` without its fraction.
template <Numeric V>
TN_INLINE V trunc(const V& x) {
  return TN_APPLY_BUILTIN(__builtin_elementwise_trunc, x);
}

/// The nearest whole number, with ties to even.
template <Numeric V>
TN_INLINE V rint(const V& x) {
  return TN_APPLY_BUILTIN(__builtin_elementwise_roundeven, x);
}

/// The nearest whole number, with ties away from zero.
template <Numeric V>
TN_INLINE V round(const V& x) {
  using T = Widened<LaneType<V>>;
  // Adding one half itself would carry the number just below it up to 1.
  constexpr T almost_half = T(0.5F) - std::numeric_limits<T>::epsilon() / 4;
  const auto wide = detail::widen(x);
  return cast<LaneType<V>>(trunc(wide + copysign(almost_half, wide)));
}

/// The square root, correctly rounded.
template <Numeric V>
TN_INLINE V sqrt(const V& x) {
  return TN_APPLY_BUILTIN(__builtin_elementwise_sqrt, x);
}

#undef TN_APPLY_BUILTIN

/// `1 / sqrt(x)`, within 2 ULP.
template <Numeric V>
TN_INLINE V rsqrt(const V& x) {
  return cast<LaneType<V>>(1 / sqrt(detail::widen(x)));
}

/// `a * b + c`, rounded once. On narrow floats that takes several steps: widen them to go faster.
template <Numeric A, Numeric B, Numeric C, typename V = detail::Common<detail::Common<A, B>, C>>
TN_INLINE V fma(const A& a, const B& b, const C& c) {
  using T = LaneType<V>;
  if constexpr (is_narrow_float<T>) {
    // The product is exact in f32, and the sum is rounded to odd, as cast.hpp explains.
    const auto x = cast<f32>(V(a));
    const auto y = cast<f32>(V(b));
    const auto addend = cast<f32>(V(c));
    const auto product = x * y;
    const auto sum = fma(x, y, addend);
    const auto from_addend = sum - product;
    const auto error = (product - (sum - from_addend)) + (addend - from_addend);
    const auto bits = detail::bits_of(sum);
    const auto odd = select(signbit(error) == signbit(sum), bits, bits - 1U) | 1U;
    const auto inexact = error != 0.0F && isfinite(error);
    return cast<T>(select(inexact, detail::from_bits<WithLanes<V, f32>>(odd), sum));
  } else if constexpr (is_float<T>) {
    return detail::from_native<V>(__builtin_elementwise_fma(
        detail::to_native(V(a)), detail::to_native(V(b)), detail::to_native(V(c))));
  } else {
    return V(V(a) * V(b) + V(c));
  }
}

/// `a + b` as a function object, for reductions and scans.
struct Plus {
  template <typename T>
  TN_INLINE constexpr T operator()(const T& a, const T& b) const {
    // Fused with the multiply that made one operand, a sum would differ from lane to lane.
#pragma clang fp contract(off)
    return T(a + b);
  }
};

/// `a * b` as a function object.
struct Times {
  template <typename T>
  TN_INLINE constexpr T operator()(const T& a, const T& b) const {
    return T(a * b);
  }
};

/// `min(a, b)` as a function object.
struct Min {
  template <typename T>
  TN_INLINE constexpr T operator()(const T& a, const T& b) const {
    return min(a, b);
  }
};

/// `max(a, b)` as a function object.
struct Max {
  template <typename T>
  TN_INLINE constexpr T operator()(const T& a, const T& b) const {
    return max(a, b);
  }
};

}  // namespace tenon
