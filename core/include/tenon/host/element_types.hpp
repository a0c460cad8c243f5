/// \file
/// The host's names for the types that kernels compute in.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include <tenon/types.h>

namespace tenon {

using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using f32 = float;
using f64 = double;

/// A number that the host holds as its bits, and does not compute in.
template <tn_dtype DType, typename Bits>
struct Code {
  static constexpr tn_dtype scalar_dtype = DType;
  Bits bits;
  bool operator==(const Code&) const = default;
};

using f16 = Code<TN_DTYPE_F16, u16>;
using bf16 = Code<TN_DTYPE_BF16, u16>;
using f8_e4m3fn = Code<TN_DTYPE_F8_E4M3FN, u8>;
using f8_e4m3fnuz = Code<TN_DTYPE_F8_E4M3FNUZ, u8>;
using f8_e5m2 = Code<TN_DTYPE_F8_E5M2, u8>;
using f8_e5m2fnuz = Code<TN_DTYPE_F8_E5M2FNUZ, u8>;
using f8_e3m4 = Code<TN_DTYPE_F8_E3M4, u8>;

/// The element type that `T` stands for. Specialise it for another library's half type, say.
template <typename T>
inline constexpr tn_dtype dtype_of = [] {
  if constexpr (requires { T::scalar_dtype; }) {
    return static_cast<tn_dtype>(T::scalar_dtype);
  } else if constexpr (std::is_same_v<T, bool>) {
    return TN_DTYPE_BOOL;
  } else if constexpr (std::is_same_v<T, f32> || std::is_same_v<T, f64>) {
    return sizeof(T) == 4 ? TN_DTYPE_F32 : TN_DTYPE_F64;
  } else if constexpr (std::is_integral_v<T>) {
    const tn_dtype narrowest = std::is_signed_v<T> ? TN_DTYPE_I8 : TN_DTYPE_U8;
    return sizeof(T) <= 8 ? static_cast<tn_dtype>(narrowest + std::countr_zero(sizeof(T)))
                          : TN_DTYPE_OPAQUE;
  } else {
    return TN_DTYPE_OPAQUE;
  }
}();

}  // namespace tenon
