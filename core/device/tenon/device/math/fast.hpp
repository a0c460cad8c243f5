/// \file
/// Math that gives up some accuracy for speed: a single instruction where the target has one.
///
/// Each function takes numbers or vectors of `f32` or of a narrow float, and states its bound in
/// `f32`. A subnormal argument or result may count as zero.
#pragma once

#include <type_traits>

#include <tenon/device/intrinsics.hpp>
#include <tenon/device/math/exponential.hpp>
#include <tenon/device/math/trigonometric.hpp>

namespace tenon {
namespace detail {

template <typename V>
TN_INLINE WithLanes<V, f32> widen_to_f32(const V& x) {
  static_assert(!std::is_same_v<LaneType<V>, f64>,
                "cast the argument to f32, or drop fast:: to compute in f64");
  return cast<f32>(widen(x));
}

template <typename V>
TN_INLINE V apply_row(f32 (&row)(f32), const V& x) {
  const auto wide = widen_to_f32(x);
  if constexpr (is_simd<V>) {
    return cast<LaneType<V>>(wide.generate([&](int lane) { return row(wide[lane]); }));
  } else {
    return cast<V>(row(wide));
  }
}

}  // namespace detail

namespace fast {

/// 2 to the power `x`, with a relative error below 2^-21.
template <Numeric V>
TN_INLINE V exp2(const V& x) {
  if constexpr (intrinsic::has_fast_exp2) {
    return detail::apply_row(intrinsic::fast_exp2, x);
  } else {
    // At the two bounds, the power of two has the bits of zero and of infinity.
    using Wide = WithLanes<V, f32>;
    const Wide bounded = clamp(detail::widen_to_f32(x), -127.0F, 128.0F);
    const Wide whole = floor(bounded);
    const Wide r = bounded - whole;
    const auto biased = detail::bits_of(whole + (detail::integer_shifter<f32> + 127));
    const Wide slope = detail::polynomial(r, detail::MathConstants<f32>::fast_exp2);
    return cast<LaneType<V>>(fma(r, slope, Wide(1)) * detail::from_bits<Wide>(biased << 23));
  }
}

/// e to the power `x`, with a relative error below (4 + |x|) * 2^-23.
template <Numeric V>
TN_INLINE V exp(const V& x) {
  constexpr f32 log2_e = detail::MathConstants<f32>::log2_e[0];
  return cast<LaneType<V>>(fast::exp2(detail::widen_to_f32(x) * log2_e));
}

/// The logarithm to base 2, with an error below 2^-21 * max(1, |result|).
template <Numeric V>
TN_INLINE V log2(const V& x) {
  if constexpr (intrinsic::has_fast_log2) {
    return detail::apply_row(intrinsic::fast_log2, x);
  } else {
    return cast<LaneType<V>>(tenon::log2(detail::widen_to_f32(x)));
  }
}

/// The natural logarithm, with an error below 2^-20 * max(1, |result|).
template <Numeric V>
TN_INLINE V log(const V& x) {
  constexpr f32 ln2 = detail::MathConstants<f32>::ln2[0];
  return cast<LaneType<V>>(fast::log2(detail::widen_to_f32(x)) * ln2);
}

/// The sine, with an error below 2^-20 for `x` from -pi to pi.
template <Numeric V>
TN_INLINE V sin(const V& x) {
  if constexpr (intrinsic::has_fast_sin) {
    return detail::apply_row(intrinsic::fast_sin, x);
  } else {
    const auto angle = detail::reduce_small_angle(detail::widen_to_f32(x));
    return cast<LaneType<V>>(detail::sine_of(angle.quarter_turns, angle.rest));
  }
}

/// The cosine, with an error below 2^-20 for `x` from -pi to pi.
template <Numeric V>
TN_INLINE V cos(const V& x) {
  if constexpr (intrinsic::has_fast_cos) {
    return detail::apply_row(intrinsic::fast_cos, x);
  } else {
    const auto angle = detail::reduce_small_angle(detail::widen_to_f32(x));
    return cast<LaneType<V>>(detail::sine_of(angle.quarter_turns + 1U, angle.rest));
  }
}

/// `1 / x`, with a relative error below 2^-21.
template <Numeric V>
TN_INLINE V reciprocal(const V& x) {
  if constexpr (intrinsic::has_fast_reciprocal) {
    return detail::apply_row(intrinsic::fast_reciprocal, x);
  } else {
    return cast<LaneType<V>>(1 / detail::widen_to_f32(x));
  }
}

/// `1 / sqrt(x)`, with a relative error below 2^-21.
template <Numeric V>
TN_INLINE V rsqrt(const V& x) {
  if constexpr (intrinsic::has_fast_rsqrt) {
    return detail::apply_row(intrinsic::fast_rsqrt, x);
  } else {
    return cast<LaneType<V>>(tenon::rsqrt(detail::widen_to_f32(x)));
  }
}

/// The hyperbolic tangent, with a relative error below 2^-10.
template <Numeric V>
TN_INLINE V tanh(const V& x) {
  if constexpr (intrinsic::has_fast_tanh) {
    return detail::apply_row(intrinsic::fast_tanh, x);
  } else {
    const auto wide = detail::widen_to_f32(x);
    const auto far = 1 - 2 * fast::reciprocal(fast::exp(2 * wide) + 1);
    return cast<LaneType<V>>(select(abs(wide) < 0x1p-6F, wide, far));
  }
}

}  // namespace fast
}  // namespace tenon
