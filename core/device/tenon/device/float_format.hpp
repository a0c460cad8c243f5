/// \file
/// The formats of the narrow floats, and their conversions from and to `f32` in plain integer
/// arithmetic. Nothing here branches, so the same code serves numbers and vectors.
#pragma once

#include <tenon/device/lanes.hpp>

namespace tenon::detail {

enum class SpecialCodes : u8 {
  ieee,           // The top exponent holds the infinities and NaNs.
  finite,         // No infinity. All ones is NaN.
  unsigned_zero,  // No infinity. The code that would be -0 is NaN.
};

struct FloatFormat {
  int exponent_bits;
  int mantissa_bits;
  int bias;
  SpecialCodes specials;

  constexpr u32 sign_bit() const { return 1U << (exponent_bits + mantissa_bits); }
  constexpr u32 min_normal_code() const { return 1U << mantissa_bits; }
  constexpr bool has_infinity() const { return specials == SpecialCodes::ieee; }

  // In every format the code after the largest number's is the one that overflow gives.
  constexpr u32 overflow_code() const {
    if (has_infinity()) return sign_bit() - min_normal_code();
    return specials == SpecialCodes::finite ? sign_bit() - 1 : sign_bit();
  }
  constexpr u32 max_code() const { return overflow_code() - 1; }
  constexpr u32 nan_code() const {
    return has_infinity() ? overflow_code() + min_normal_code() / 2 : overflow_code();
  }

  // How a normal number's code relates to the bits of the same number in f32.
  constexpr u32 shift() const { return static_cast<u32>(23 - mantissa_bits); }
  constexpr u32 rebias() const { return static_cast<u32>(127 - bias) << 23; }
  constexpr u32 f32_bits(u32 normal_code) const { return (normal_code << shift()) + rebias(); }
};

constexpr FloatFormat format_of(DType type) {
  if (type == DType::f16) return {5, 10, 15, SpecialCodes::ieee};
  if (type == DType::bf16) return {8, 7, 127, SpecialCodes::ieee};
  if (type == DType::f8_e4m3fn) return {4, 3, 7, SpecialCodes::finite};
  if (type == DType::f8_e4m3fnuz) return {4, 3, 8, SpecialCodes::unsigned_zero};
  if (type == DType::f8_e5m2) return {5, 2, 15, SpecialCodes::ieee};
  if (type == DType::f8_e5m2fnuz) return {5, 2, 16, SpecialCodes::unsigned_zero};
  return {3, 4, 3, SpecialCodes::ieee};
}

template <DType Type>
using FloatCode = std::conditional_t<size_of(Type) == 1, u8, u16>;

inline constexpr u32 f32_sign_bit = 0x8000'0000;
inline constexpr u32 f32_infinity_bits = 0x7F80'0000;
inline constexpr u32 f32_nan_bits = 0x7FC0'0000;

// Drops `Shift` bits, rounding to nearest even.
template <u32 Shift, typename U>
TN_INLINE constexpr U round_off_bits(const U& bits) {
  return (bits + ((1U << (Shift - 1)) - 1) + ((bits >> Shift) & 1U)) >> Shift;
}

// Rounds f32 lanes to codes, each held in a u32.
template <DType Type, bool Saturate, typename V>
TN_INLINE constexpr BitsOf<V> encode_in_software(const V& value) {
  using U = BitsOf<V>;
  constexpr FloatFormat format = format_of(Type);
  constexpr u32 sign_shift = 31 - format.exponent_bits - format.mantissa_bits;
  constexpr u32 nan_code = format.nan_code();
  constexpr u32 limit = Saturate ? format.max_code() : format.overflow_code();
  constexpr u32 rebias = format.rebias();

  if constexpr (rebias == 0 && !Saturate) {
    // With the exponent of f32, subnormals, overflow and the sign all take care of themselves.
    const U bits = bits_of(value);
    const U nan = ((bits & f32_sign_bit) >> sign_shift) | nan_code;
    return select(is_nan(value), nan, round_off_bits<format.shift()>(bits));
  } else {
    const U magnitude = bits_of(value) & ~f32_sign_bit;
    U code = round_off_bits<format.shift()>(magnitude - rebias);
    if constexpr (rebias != 0) {
      // Adding a power of two whose last place is the smallest subnormal does the rounding.
      constexpr u32 min_normal = format.f32_bits(format.min_normal_code());
      constexpr u32 rounder = min_normal + (format.shift() << 23);
      const V small = from_bits<V>(select(magnitude < min_normal, magnitude, min_normal));
      code =
          select(magnitude < min_normal, bits_of(small + from_bits<f32>(rounder)) - rounder, code);
    }
    code = select(magnitude > f32_infinity_bits, nan_code, select(code < limit, code, limit));

    const U sign = (bits_of(value) & f32_sign_bit) >> sign_shift;
    if constexpr (format.specials == SpecialCodes::unsigned_zero) {
      return select(code == 0U, code, code | sign);
    } else {
      return code | sign;
    }
  }
}

// The f32 values of codes, each held in a u32.
template <DType Type, typename U>
TN_INLINE constexpr WithLanes<U, f32> decode_in_software(const U& code) {
  using V = WithLanes<U, f32>;
  constexpr FloatFormat format = format_of(Type);
  constexpr u32 shift = format.shift();
  constexpr u32 rebias = format.rebias();

  if constexpr (rebias == 0) {
    return from_bits<V>(code << shift);
  } else {
    constexpr u32 sign_bit = format.sign_bit();
    constexpr u32 sign_shift = 31 - format.exponent_bits - format.mantissa_bits;
    constexpr u32 min_normal_code = format.min_normal_code();
    constexpr u32 overflow_code = format.overflow_code();
    constexpr f32 step = from_bits<f32>(format.f32_bits(min_normal_code)) / min_normal_code;

    const U magnitude = code & (sign_bit - 1);
    const V subnormal = plain_cast<f32>(plain_cast<i32>(magnitude)) * step;
    U bits = select(magnitude < min_normal_code, bits_of(subnormal), (magnitude << shift) + rebias);
    if constexpr (format.specials == SpecialCodes::ieee) {
      bits = select(magnitude >= overflow_code, bits | f32_infinity_bits, bits);
    } else if constexpr (format.specials == SpecialCodes::finite) {
      bits = select(magnitude == overflow_code, f32_nan_bits, bits);
    } else {
      bits = select(code == overflow_code, f32_nan_bits, bits);
    }
    return from_bits<V>(bits | ((code & sign_bit) << sign_shift));
  }
}

}  // namespace tenon::detail
