/// \file
/// Exponentials, logarithms and powers, of numbers or vectors of any floating-point type.
///
/// Subnormal numbers and special values are handled as C does. Narrow floats are computed in `f32`
/// and are within 1 ULP.
#pragma once

#include <limits>

#include <tenon/device/math/building_blocks.hpp>

namespace tenon {
namespace detail {

// Past this power of two, in either direction, every result is zero or infinite.
template <typename V>
inline constexpr LaneType<V> exp2_limit = exponent_bias_of<V> + mantissa_bits_of<V> + 2;

template <typename V>
inline constexpr LaneType<V> exp_limit = exp2_limit<V> * ConstantsOf<V>::ln2[0];

// e^(x + correction), for a correction that is tiny.
template <typename V>
TN_INLINE V corrected_exp(const V& x, const V& correction) {
  using Constants = ConstantsOf<V>;
  const V bounded = clamp(x, -exp_limit<V>, exp_limit<V>);
  const WholeNumber<V> k = nearest_whole(bounded, Constants::log2_e[0]);
  V r = fma(k.value, V(-Constants::ln2[0]), bounded);
  r = fma(k.value, V(-Constants::ln2[1]), r) + correction;
  return scale_by_power_of_two(fma(r * r, polynomial(r, Constants::exp), r) + 1, k.integer);
}

// A positive, finite number as `(1 + fraction) * 2^exponent`, with the first factor nearest to 1.
template <typename V>
struct LogArgument {
  V fraction;
  V exponent;
};

template <typename V>
TN_INLINE LogArgument<V> split_for_log(const V& x) {
  using T = LaneType<V>;
  constexpr int shift = mantissa_bits_of<V>;
  constexpr T root_half = T(0.70710678F);
  constexpr T normaliser = u64{1} << shift;
  constexpr T offset = integer_shifter<V> + exponent_bias_of<V>;

  const auto subnormal = x < std::numeric_limits<T>::min();
  const BitsOf<V> bits = bits_of(select(subnormal, x * normaliser, x));
  const BitsOf<V> biased = (bits + (bits_of(T(1)) - bits_of(root_half))) >> shift;
  const V mantissa = from_bits<V>(bits - (biased << shift) + bits_of(T(1)));
  const V shifted = from_bits<V>(biased + bits_of(integer_shifter<V>));
  return {mantissa - 1, shifted - select(subnormal, offset + shift, offset)};
}

template <typename V>
TN_INLINE V with_log_special_cases(const V& x, const V& logarithm) {
  using T = LaneType<V>;
  const V unless_negative = select(x < infinity_of<T>, logarithm, x);
  return select(x > 0, unless_negative, select(x == 0, -infinity_of<T>, nan_of<T>));
}

// `pow` multiplies the error of its logarithm by up to 745, so it needs more digits than a float
// has. They come from log(1 + f) = 2 atanh(s) = 2 s + s^3 (2/3 + ...), where s = f / (2 + f).
template <typename V>
TN_INLINE DoubleWord<V> precise_log(const V& x) {
  using Constants = ConstantsOf<V>;
  using Pair = DoubleWord<V>;
  const auto [f, exponent] = split_for_log(x);
  const Pair divisor = add(Pair{2, 0}, Pair{f, 0});
  const V inverse = 1 / divisor.high;
  const V quotient = rounded_product(f, inverse);
  const V rest = fma(-quotient, divisor.low, fma(-quotient, divisor.high, f));
  const Pair s{quotient, rest * inverse};

  const Pair square = multiply(s, s);
  const V tail = rounded_product(square.high, polynomial(square.high, Constants::atanh));
  const Pair series = add(Pair{Constants::two_thirds[0], Constants::two_thirds[1]}, Pair{tail, 0});
  const Pair of_mantissa = add(Pair{2 * s.high, 2 * s.low}, multiply(multiply(square, s), series));
  return add(multiply(Pair{exponent, 0}, Pair{Constants::ln2[0], Constants::ln2[1]}), of_mantissa);
}

template <typename V>
TN_INLINE V power(const V& x, const V& y) {
  using T = LaneType<V>;
  const V base = abs(x);
  DoubleWord<V> logarithm = precise_log(base);
  logarithm.high = with_log_special_cases(base, logarithm.high);
  const DoubleWord<V> exponent = multiply(logarithm, DoubleWord<V>{y, 0});
  const V correction = select(abs(exponent.high) < exp_limit<V>, exponent.low, T(0));
  const V magnitude = select(base == 1 || y == 0, T(1), corrected_exp(exponent.high, correction));

  const auto whole = trunc(y) == y;
  const auto odd = whole && trunc(y * T(0.5F)) != y * T(0.5F);
  const auto undefined = x < 0 && isfinite(x) && !whole;
  return select(undefined, nan_of<T>, select(odd, copysign(magnitude, x), magnitude));
}

}  // namespace detail

/// e to the power `x`, within 2 ULP.
template <Numeric V>
TN_INLINE V exp(const V& x) {
  const auto wide = detail::widen(x);
  // Adding -0 changes nothing, so the compiler drops it.
  return cast<LaneType<V>>(detail::corrected_exp(wide, decltype(wide)(-0.0F)));
}

/// 2 to the power `x`, within 2 ULP, and exact for a whole `x`.
template <Numeric V>
TN_INLINE V exp2(const V& x) {
  using Wide = decltype(detail::widen(x));
  const Wide bounded = clamp(detail::widen(x), -detail::exp2_limit<Wide>, detail::exp2_limit<Wide>);
  const auto k = detail::nearest_whole(bounded, 1);
  const Wide r = bounded - k.value;
  const Wide near_one = fma(r, detail::polynomial(r, detail::ConstantsOf<Wide>::exp2), Wide(1));
  return cast<LaneType<V>>(detail::scale_by_power_of_two(near_one, k.integer));
}

/// The natural logarithm, within 2 ULP.
template <Numeric V>
TN_INLINE V log(const V& x) {
  using Wide = decltype(detail::widen(x));
  using Constants = detail::ConstantsOf<Wide>;
  const Wide wide = detail::widen(x);
  const auto [f, exponent] = detail::split_for_log(wide);
  const Wide of_mantissa = fma(f * detail::polynomial(f, Constants::log), f, f);
  const Wide result = fma(exponent, Wide(Constants::ln2[0]), of_mantissa);
  return cast<LaneType<V>>(detail::with_log_special_cases(wide, result));
}

/// The logarithm to base 2, within 2 ULP, and exact for a power of two.
template <Numeric V>
TN_INLINE V log2(const V& x) {
  using Wide = decltype(detail::widen(x));
  using Constants = detail::ConstantsOf<Wide>;
  const Wide wide = detail::widen(x);
  const auto [f, exponent] = detail::split_for_log(wide);
  const Wide slope = f * detail::polynomial(f, Constants::log);
  const Wide tail = f * fma(slope, Wide(Constants::log2_e[0]), Wide(Constants::log2_e[1]));
  const Wide result = fma(f, Wide(Constants::log2_e[0]), tail) + exponent;
  return cast<LaneType<V>>(detail::with_log_special_cases(wide, result));
}

/// `x` to the power `y`, within 4 ULP. A negative `x` needs a whole `y`.
template <Numeric X, Numeric Y, typename V = detail::Common<X, Y>>
TN_INLINE V pow(const X& x, const Y& y) {
  return cast<LaneType<V>>(detail::power(detail::widen(V(x)), detail::widen(V(y))));
}

}  // namespace tenon
