/// \file
/// Sine and cosine, of numbers or vectors of any floating-point type.
#pragma once

#include <type_traits>

#include <tenon/device/math/building_blocks.hpp>
#include <tenon/device/target.hpp>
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

// 64 bits of the table of 2 / pi, from bit `first` on.
TN_INLINE u64 two_over_pi_bits(u32 first) {
  const u32 offset = first % 64;
  return (two_over_pi_words[first / 64] << offset) |
         (two_over_pi_words[first / 64 + 1] >> 1 >> (63 - offset));
}

// Payne and Hanek's method. Times the mantissa of `x`, the leading bits of 2 / pi give only whole
// turns and the trailing ones are too small to matter, so a window of them is enough.
template <typename T>
Angle<T> reduce_large_angle(T x) {
  constexpr int shift = mantissa_bits_of<T>;
  constexpr u64 leading_one = u64{1} << shift;
  const u64 mantissa = (bits_of(x) & (leading_one - 1)) | leading_one;
  const u32 first = static_cast<u32>(bits_of(x) >> shift) - exponent_bias_of<T> - shift + 62;

  // The top two bits of the product count quarter turns, and the others are a fraction of one.
  u64 top = 0;
  T fraction = 0;
  if constexpr (std::is_same_v<T, f32>) {
    top = mantissa * two_over_pi_bits(first) +
          ((mantissa * (two_over_pi_bits(first + 64) >> 32)) >> 32);
    fraction = static_cast<T>(static_cast<i64>(top << 2)) * T(0x1p-64F);
  } else {
    WideInteger<32 * sizeof(T), true> turns{};
#pragma unroll
    for (u32 i = 0; i < 3; ++i) turns.limbs[3 - i] = two_over_pi_bits(first + 64 * i);
    turns *= mantissa;
    top = turns.limbs[3];
    fraction = static_cast<T>(turns << 2) * T(0x1p-256);
  }
  using Constants = MathConstants<T>;
  return {static_cast<BitsOf<T>>(((top >> 61) + 1) >> 1),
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
    // A loop keeps this rare path small, but would move a GPU's vectors out of its registers.
    constexpr int copies = target::simd_bytes > 0 ? 1 : lane_count<V>;
#pragma unroll copies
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
