/// \file
/// What lets one function serve both a number and a `Simd` of numbers.
#pragma once

#include <type_traits>

#include <tenon/device/annotations.hpp>
#include <tenon/device/dtype.hpp>

namespace tenon {

template <typename T, int N>
class Simd;

namespace detail {

template <typename V>
struct Lanes {
  using Type = V;
  template <typename U>
  using With = U;
  static constexpr int count = 1;
};

template <typename T, int N>
struct Lanes<Simd<T, N>> {
  using Type = T;
  template <typename U>
  using With = Simd<U, N>;
  static constexpr int count = N;
};

}  // namespace detail

/// Whether `V` is a `Simd`.
template <typename V>
inline constexpr bool is_simd = false;
template <typename T, int N>
inline constexpr bool is_simd<Simd<T, N>> = true;

/// The element type of a `Simd`. Any other type is its own lane.
template <typename V>
using LaneType = typename detail::Lanes<V>::Type;

/// How many lanes a `Simd` has; 1 for any other type.
template <typename V>
inline constexpr int lane_count = detail::Lanes<V>::count;

/// `V` with lanes of type `U`: `Simd<U, N>` for a `Simd<T, N>`, and `U` for a number.
template <typename V, typename U>
using WithLanes = typename detail::Lanes<V>::template With<U>;

/// A number, or a `Simd` of numbers.
template <typename V>
concept Numeric = is_number<V> || is_simd<V>;

namespace detail {

template <typename A, typename B>
consteval auto find_common_type() {
  if constexpr (is_simd<A> || std::is_same_v<A, B>) {
    return std::type_identity<A>{};
  } else if constexpr (is_simd<B>) {
    return std::type_identity<B>{};
  } else {
    return std::type_identity<decltype(A{} + B{})>{};
  }
}

// The type that two operands meet in. Unlike `+`, it does not promote two equal small integers.
template <typename A, typename B>
using Common = typename decltype(find_common_type<A, B>())::type;

template <typename V>
using BitsOf = WithLanes<V, UnsignedLike<LaneType<V>>>;

template <typename V>
TN_INLINE constexpr BitsOf<V> bits_of(const V& value) {
  return __builtin_bit_cast(BitsOf<V>, value);
}

template <typename V>
TN_INLINE constexpr V from_bits(const BitsOf<V>& bits) {
  return __builtin_bit_cast(V, bits);
}

template <typename V>
TN_INLINE constexpr WithLanes<V, bool> is_nan(const V& value) {
  return value != value;  // NOLINT(misc-redundant-expression): only NaN differs from itself.
}

// The operand of one of Clang's element-wise built-ins, and the way back from its result.
template <typename V>
TN_INLINE constexpr const auto& to_native(const V& value) {
  if constexpr (is_simd<V>) {
    return value.native;
  } else {
    return value;
  }
}

template <typename V, typename Native>
TN_INLINE constexpr V from_native(const Native& native) {
  return __builtin_bit_cast(V, native);
}

// `static_cast` for each lane, between types that the language converts.
template <typename To, typename V>
TN_INLINE constexpr WithLanes<V, To> plain_cast(const V& value) {
  using Result = WithLanes<V, To>;
  if constexpr (!is_simd<V>) {
    return static_cast<To>(value);
  } else if constexpr (is_wide_integer<To> || is_wide_integer<LaneType<V>>) {
    return Result::generate([&](int lane) { return static_cast<To>(value[lane]); });
  } else {
    return from_native<Result>(__builtin_convertvector(value.native, typename Result::Native));
  }
}

template <typename T, int N>
TN_INLINE constexpr Simd<T, N> blend(const Simd<bool, N>& mask, const Simd<T, N>& if_true,
                                     const Simd<T, N>& if_false);

}  // namespace detail

/// `if_true` where `condition` holds and `if_false` elsewhere, with no branch. The condition is a
/// `bool`, or a mask that picks lane by lane.
template <Numeric Condition, Numeric A, Numeric B>
TN_INLINE constexpr auto select(const Condition& condition, const A& if_true, const B& if_false) {
  using Result = detail::Common<A, B>;
  if constexpr (is_simd<Condition>) {
    static_assert(std::is_same_v<LaneType<Condition>, bool>,
                  "pass select a mask, such as the result of a comparison");
    using Vector = WithLanes<Condition, LaneType<Result>>;
    return detail::blend<LaneType<Result>>(condition, Vector(if_true), Vector(if_false));
  } else {
    const Result first(if_true);
    const Result second(if_false);
    return condition ? Result(first) : Result(second);
  }
}

}  // namespace tenon
