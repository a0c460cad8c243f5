/// \file
/// The names of all element types, and the traits that relate them to `DType`.
#pragma once

#include <type_traits>

#include <tenon/device/scalar.hpp>

namespace tenon {

template <DType Type>
class NarrowFloat;
template <int Bits, bool Signed>
class WideInteger;

/// IEEE half precision: 5 exponent bits and 10 mantissa bits, up to 65,504.
using f16 = NarrowFloat<DType::f16>;
/// The upper half of an `f32`: 8 exponent bits and 7 mantissa bits.
using bf16 = NarrowFloat<DType::bf16>;
/// 4 exponent bits and 3 mantissa bits, up to 448. It has no infinity, and overflows to NaN.
using f8_e4m3fn = NarrowFloat<DType::f8_e4m3fn>;
/// 4 exponent bits and 3 mantissa bits, up to 240. It has no infinity or -0, and overflows to NaN.
using f8_e4m3fnuz = NarrowFloat<DType::f8_e4m3fnuz>;
/// The upper half of an `f16`: 5 exponent bits and 2 mantissa bits, up to 57,344.
using f8_e5m2 = NarrowFloat<DType::f8_e5m2>;
/// 5 exponent bits and 2 mantissa bits, up to 57,344. No infinity or -0; it overflows to NaN.
using f8_e5m2fnuz = NarrowFloat<DType::f8_e5m2fnuz>;
/// 3 exponent bits and 4 mantissa bits, up to 15.5.
using f8_e3m4 = NarrowFloat<DType::f8_e3m4>;

/// A signed integer of 128 bits.
using i128 = WideInteger<128, true>;
/// An unsigned integer of 128 bits.
using u128 = WideInteger<128, false>;
/// A signed integer of 256 bits.
using i256 = WideInteger<256, true>;
/// An unsigned integer of 256 bits.
using u256 = WideInteger<256, false>;

/// Whether `T` is `f16`, `bf16` or an fp8 type.
template <typename T>
inline constexpr bool is_narrow_float = false;
template <DType Type>
inline constexpr bool is_narrow_float<NarrowFloat<Type>> = true;

/// Whether `T` is an integer of 128 or 256 bits.
template <typename T>
inline constexpr bool is_wide_integer = false;
template <int Bits, bool Signed>
inline constexpr bool is_wide_integer<WideInteger<Bits, Signed>> = true;

/// Whether `T` is a floating-point type of any width.
template <typename T>
inline constexpr bool is_float =
    std::is_same_v<T, f32> || std::is_same_v<T, f64> || is_narrow_float<T>;

/// Whether `T` is an integer of any width. `bool` is not one.
template <typename T>
inline constexpr bool is_integer =
    (std::is_integral_v<T> && !std::is_same_v<T, bool>) || is_wide_integer<T>;

/// Whether `T` is a floating-point type, an integer or `bool`.
template <typename T>
inline constexpr bool is_number = is_float<T> || is_integer<T> || std::is_same_v<T, bool>;

/// The type that a sum of many `T` is best kept in: `f32` for a narrow float, and otherwise `T`.
template <typename T>
using Widened = std::conditional_t<is_narrow_float<T>, f32, T>;

namespace detail {

using boolean = bool;

template <DType Type>
struct NamedType {
  static_assert(Type != DType::opaque, "pass a DType other than opaque, which stands for no type");
};

#define TN_NAME_TYPE(enumerator, name, ...) \
  template <>                               \
  struct NamedType<DType::name> {           \
    using type = name;                      \
  };
TN_DTYPES(TN_NAME_TYPE)
#undef TN_NAME_TYPE

template <u64 Bytes, typename Of1, typename Of2, typename Of4, typename Of8>
using BySize = std::conditional_t<(Bytes > 2), std::conditional_t<Bytes == 4, Of4, Of8>,
                                  std::conditional_t<Bytes == 1, Of1, Of2>>;

template <typename T>
using UnsignedLike = std::conditional_t<(sizeof(T) > 8), WideInteger<8 * sizeof(T), false>,
                                        BySize<sizeof(T), u8, u16, u32, u64>>;

template <typename T>
using SignedLike = BySize<sizeof(T), i8, i16, i32, i64>;

template <typename T>
consteval DType find_dtype() {
  if constexpr (std::is_same_v<T, bool>) {
    return DType::boolean;
  } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, UnsignedLike<T>> &&
                       !std::is_same_v<T, SignedLike<T>>) {
    return find_dtype<std::conditional_t<std::is_signed_v<T>, SignedLike<T>, UnsignedLike<T>>>();
  } else if constexpr (requires { T::scalar_dtype; }) {
    return T::scalar_dtype;
  } else {
#define TN_MATCH_TYPE(enumerator, name, ...) \
  if (std::is_same_v<T, name>) return DType::name;
    TN_DTYPES(TN_MATCH_TYPE)
#undef TN_MATCH_TYPE
    return DType::opaque;
  }
}

}  // namespace detail

/// The `DType` that stands for `T`, or `DType::opaque` if none does.
template <typename T>
inline constexpr DType dtype_of = detail::find_dtype<std::remove_cv_t<T>>();

/// The type that `Type` stands for.
template <DType Type>
using TypeOf = typename detail::NamedType<Type>::type;

/// The size of one element in bytes, or 0 for `DType::opaque`.
constexpr i32 size_of(DType type) {
#define TN_MATCH_SIZE(enumerator, name, value, bytes) \
  if (type == DType::name) return bytes;
  TN_DTYPES(TN_MATCH_SIZE)
#undef TN_MATCH_SIZE
  return 0;
}

/// The name of the enumerator, such as "bf16".
constexpr const char* name_of(DType type) {
#define TN_MATCH_NAME(enumerator, name, ...) \
  if (type == DType::name) return #name;
  TN_DTYPES(TN_MATCH_NAME)
#undef TN_MATCH_NAME
  return "opaque";
}

}  // namespace tenon
