/// \file
/// Sine and cosine, of numbers or vectors of any floating-point type.
#pragma once

#include <type_traits>

#include <tenon/device/math/building_blocks.hpp>
#include <tenon/device/wide_integer.hpp>

namespace tenon {
namespace detail {

// `quarter_turns * pi / 2 + rest`, with `rest` within about pi / 4 of zero.
template <typename V>
struct Angle {
  BitsOf<V> quarter_turns;
  V rest;
};

// Up to here, three parts of pi / 2 are enough for the arguments closest to one of its multiples.
template <typename V>
inline constexpr LaneType<V> small_angle_limit = sizeof(LaneType<V>) == 4 ? 0x1p16F : 0x1p30F;

template <typename V>
TN_INLINE Angle<V> reduce_small_angle(const V& x) {
  using Constants = ConstantsOf<V>;
  const WholeNumber<V> k = nearest_whole(x, 1 / Constants::half_pi[0]);
  V rest = x;
#pragma unroll
  for (const LaneType<V> part : Constants::half_pi) rest = fma(k.value, V(-part), rest);
  return {k.integer, rest};
}

// Payne and Hanek's method. Times the mantissa of `x`, the leading bits of 2 / pi give only whole
// turns and the trailing ones are too small to matter, so a window of them is enough.
template <typename T>
Angle<T> reduce_large_angle(T x) {
  constexpr int window_bits = 32 * sizeof(T);
  constexpr int words = window_bits / 64;
  constexpr int shift = mantissa_bits_of<T>;
  constexpr u64 leading_one = u64{1} << shift;
  const u64 mantissa = (bits_of(x) & (leading_one - 1)) | leading_one;
  const int exponent = static_cast<int>((bits_of(x) >> shift) - exponent_bias_of<T>) - shift;

  const int first_bit = 64 + exponent - 2;
  const u64* const source = two_over_pi_words + first_bit / 64;
  const int offset = first_bit % 64;
  WideInteger<window_bits, true> window{};
#pragma unroll
  for (int i = 0; i < words; ++i) {
    window.limbs[words - 1 - i] = (source[i] << offset) | (source[i + 1] >> 1 >> (63 - offset));
  }

  // The top two bits of the product count quarter turns, and the others are a fraction of one.
  const auto turns = window * mantissa;
  const u64 nearest = ((turns.limbs[words - 1] >> 61) + 1) >> 1;
  T fraction = static_cast<T>(turns << 2);
  for (int i = 0; i < words; ++i) fraction *= T(0x1p-64F);
  using Constants = MathConstants<T>;
  return {static_cast<BitsOf<T>>(nearest),
          fma(fraction, Constants::half_pi[0], fraction * Constants::half_pi[1])};
}

// `x` is not negative.
template <typename V>
TN_INLINE Angle<V> reduce_angle(const V& x) {
  Angle<V> angle = reduce_small_angle(x);
  const auto large = x > small_angle_limit<V> && isfinite(x);
  if constexpr (!is_simd<V>) {
    if (large) [[unlikely]]
      angle = reduce_large_angle(x);
  } else if (large.any()) [[unlikely]] {
#pragma nounroll
    for (int lane = 0; lane < lane_count<V>; ++lane) {
      if (!large[lane]) continue;
      const auto exact = reduce_large_angle(x[lane]);
      angle.quarter_turns.native[lane] = exact.quarter_turns;
      angle.rest.native[lane] = exact.rest;
    }
  }
  return angle;
}

template <typename V>
TN_INLINE V sine_of(const BitsOf<V>& quarter_turns, const V& r) {
  const V square = r * r;
  const V sine = fma(r * square, polynomial(square, ConstantsOf<V>::sin), r);
  const V cosine = fma(square, polynomial(square, ConstantsOf<V>::cos), V(1));
  const V result = select((quarter_turns & 1U) == 0U, sine, cosine);
  return select((quarter_turns & 2U) == 0U, result, -result);
}

}  // namespace detail

/// The sine of `x` radians, within 3 ULP at any magnitude.
template <Numeric V>
TN_INLINE V sin(const V& x) {
  const auto wide = detail::widen(x);
  const auto angle = detail::reduce_angle(abs(wide));
  const auto result = detail::sine_of(angle.quarter_turns, angle.rest);
  return cast<LaneType<V>>(select(signbit(wide), -result, result));
}

/// The cosine of `x` radians, within 3 ULP at any magnitude.
template <Numeric V>
TN_INLINE V cos(const V& x) {
  const auto angle = detail::reduce_angle(abs(detail::widen(x)));
  return cast<LaneType<V>>(detail::sine_of(angle.quarter_turns + 1U, angle.rest));
}

}  // namespace tenon
