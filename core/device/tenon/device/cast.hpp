/// \file
/// Conversions between element types, for numbers and vectors.
#pragma once

#include <limits>
#include <type_traits>

#include <tenon/device/float_codec.hpp>
#include <tenon/device/lanes.hpp>

namespace tenon {
namespace detail {

// Rounding "to odd" truncates, and sets the last bit if anything was lost. A second rounding to at
// least two bits fewer then gives what a single rounding would have.
template <typename V>
TN_INLINE constexpr WithLanes<V, f32> f64_to_odd_f32(const V& value) {
  using Result = WithLanes<V, f32>;
  const Result nearest = plain_cast<f32>(value);
  const V back = plain_cast<f64>(nearest);
  const BitsOf<Result> bits = bits_of(nearest);
  const auto rounded_away = bits_of(back) > bits_of(value);
  const auto inexact = back < value || back > value;
  return from_bits<Result>(select(inexact, select(rounded_away, bits - 1U, bits) | 1U, bits));
}

template <typename V>
TN_INLINE constexpr WithLanes<V, f32> integer_to_odd_f32(const V& value) {
  using Unsigned = UnsignedLike<LaneType<V>>;
  using U = BitsOf<V>;
  const auto negative = value < V(0);
  const U magnitude = select(negative, U(0) - bits_of(value), bits_of(value));
  U dropped = magnitude >> 24;
#pragma unroll
  for (int shift = 1; shift < 8 * int{sizeof(Unsigned)}; shift *= 2) dropped |= dropped >> shift;
  const U odd = (magnitude | ((magnitude & dropped) + dropped)) & ~dropped;
  const WithLanes<V, f32> result = plain_cast<f32>(odd);
  return select(negative, -result, result);
}

// An f32 that rounds to the narrow float `To` just as `value` itself would.
template <typename To, typename V>
TN_INLINE constexpr WithLanes<V, f32> stand_in_f32(const V& value) {
  using From = LaneType<V>;
  if constexpr (is_narrow_float<From>) {
    return decode<From::scalar_dtype>(bits_of(value));
  } else if constexpr (std::is_same_v<From, f64>) {
    return f64_to_odd_f32(value);
  } else if constexpr (is_integer<From> && sizeof(From) >= 4 && std::is_same_v<To, bf16>) {
    return integer_to_odd_f32(value);  // The other formats overflow before f32 starts to round.
  } else {
    return plain_cast<f32>(value);
  }
}

template <typename To, bool Saturate, typename V>
TN_INLINE constexpr WithLanes<V, To> to_narrow_float(const V& value) {
  return from_bits<WithLanes<V, To>>(encode<To::scalar_dtype, Saturate>(stand_in_f32<To>(value)));
}

}  // namespace detail

/// Converts a number, or each lane of a `Simd`, to `To`.
///
/// A floating-point result is rounded once, to nearest even; what is too large becomes infinity,
/// or NaN in a format that has none. Integers wrap. A float becomes an integer by truncation, and
/// must be in its range.
template <typename To, Numeric V>
TN_INLINE constexpr WithLanes<V, To> cast(const V& value) {
  static_assert(is_number<To>, "name the element type in a cast, as in cast<f32>(vector)");
  using From = LaneType<V>;
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (is_narrow_float<To>) {
    return detail::to_narrow_float<To, false>(value);
  } else if constexpr (is_narrow_float<From>) {
    return cast<To>(detail::decode<From::scalar_dtype>(detail::bits_of(value)));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != V(0);
  } else {
    return detail::plain_cast<To>(value);
  }
}

/// Like `cast`, but a value outside the finite range of `To`, infinity included, gives the nearer
/// end of that range. NaN stays NaN, or gives 0 in an integer.
template <typename To, Numeric V>
TN_INLINE constexpr WithLanes<V, To> saturate_cast(const V& value) {
  static_assert(is_float<To> || is_integer<To>,
                "name an integer or floating-point element type, as in saturate_cast<i8>(x)");
  using From = LaneType<V>;
  using Result = WithLanes<V, To>;
  constexpr To lowest = std::numeric_limits<To>::lowest();
  constexpr To highest = std::numeric_limits<To>::max();
  if constexpr (is_narrow_float<To>) {
    return detail::to_narrow_float<To, true>(value);
  } else if constexpr (is_narrow_float<From>) {
    return saturate_cast<To>(cast<f32>(value));
  } else if constexpr (is_float<To>) {
    const Result result = cast<To>(value);
    return select(result > highest, highest, select(result < lowest, lowest, result));
  } else if constexpr (is_float<From>) {
    // Both bounds are powers of two or zero, which `highest` is not.
    constexpr From below = static_cast<From>(lowest);
    constexpr From half_above = static_cast<From>((highest >> 1) + 1);
    const auto too_low = value <= below;
    const auto too_high = value * From(0.5F) >= half_above;
    const Result inside =
        cast<To>(select(too_low || too_high || detail::is_nan(value), From(0), value));
    return select(too_low, lowest, select(too_high, highest, inside));
  } else {
    using FromLimits = std::numeric_limits<From>;
    constexpr bool narrows = FromLimits::digits > std::numeric_limits<To>::digits;
    V inside = value;
    if constexpr (narrows) inside = select(inside > From(highest), From(highest), inside);
    if constexpr (FromLimits::is_signed && (narrows || lowest == To(0))) {
      inside = select(inside < From(lowest), From(lowest), inside);
    }
    return cast<To>(inside);
  }
}

}  // namespace tenon
