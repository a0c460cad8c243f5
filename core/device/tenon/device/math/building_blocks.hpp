/// \file
/// The steps that the approximated math functions share. `V` is `f32`, `f64` or a vector of either.
#pragma once

#include <limits>

#include <tenon/device/math/basic.hpp>
#include <tenon/device/math/constants.hpp>

namespace tenon::detail {

template <typename V>
using ConstantsOf = MathConstants<LaneType<V>>;

template <typename V>
inline constexpr int mantissa_bits_of = std::numeric_limits<LaneType<V>>::digits - 1;

template <typename V>
inline constexpr u32 exponent_bias_of = std::numeric_limits<LaneType<V>>::max_exponent - 1;

template <typename V, typename T, int Count>
TN_INLINE V polynomial(const V& x, const T (&coefficients)[Count]) {
  V sum = coefficients[Count - 1];
#pragma unroll
  for (int power = Count - 2; power >= 0; --power) sum = fma(sum, x, V(coefficients[power]));
  return sum;
}

// A whole number below 2^22 in magnitude, both as a float and as an integer that wraps.
template <typename V>
struct WholeNumber {
  V value;
  BitsOf<V> integer;
};

// Adding this leaves no fraction, and puts the integer part in the low bits. Unlike a cast, that is
// defined for NaN, and every vector unit has it for 64-bit lanes.
template <typename V>
inline constexpr LaneType<V> integer_shifter = u64{3} << (mantissa_bits_of<V> - 1);

template <typename V>
TN_INLINE WholeNumber<V> nearest_whole(const V& x, LaneType<V> factor) {
  const V shifted = fma(x, V(factor), V(integer_shifter<V>));
  return {shifted - integer_shifter<V>, bits_of(shifted) - bits_of(integer_shifter<V>)};
}

// `x * 2^exponent`, in two steps so that it reaches the subnormals and infinity.
template <typename V>
TN_INLINE V scale_by_power_of_two(const V& x, const BitsOf<V>& exponent) {
  const BitsOf<V> both = exponent + 2 * exponent_bias_of<V>;
  const BitsOf<V> first = both >> 1;
  return x * from_bits<V>(first << mantissa_bits_of<V>) *
         from_bits<V>((both - first) << mantissa_bits_of<V>);
}

// The unevaluated sum of two floats, which has about twice the digits of one.
template <typename V>
struct DoubleWord {
  V high;
  V low;
};

// The compiler may not fuse this into a later addition, which would round it differently.
template <typename V>
TN_INLINE V rounded_product(const V& a, const V& b) {
#pragma clang fp contract(off)
  return from_native<V>(to_native(a) * to_native(b));
}

template <typename V>
TN_INLINE DoubleWord<V> multiply(const DoubleWord<V>& a, const DoubleWord<V>& b) {
  const V high = rounded_product(a.high, b.high);
  return {high, fma(a.high, b.low, fma(a.low, b.high, fma(a.high, b.high, -high)))};
}

// `larger` is zero, or has at least the magnitude of `smaller`.
template <typename V>
TN_INLINE DoubleWord<V> add(const DoubleWord<V>& larger, const DoubleWord<V>& smaller) {
  const V high = larger.high + smaller.high;
  return {high, (larger.high - high) + smaller.high + larger.low + smaller.low};
}

}  // namespace tenon::detail
