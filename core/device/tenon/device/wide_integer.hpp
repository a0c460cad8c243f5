/// \file
/// Integers of 128 and 256 bits, built from 64-bit limbs because not every target has wider ones.
#pragma once

#include <limits>
#include <type_traits>

#include <tenon/device/lanes.hpp>

namespace tenon {

/// A two's complement integer, least significant byte first. Use it as `i128`, `u128`, `i256` or
/// `u256`.
///
/// It has every operator of a built-in integer, and always wraps. A shift by `Bits` or more moves
/// all bits out. Division by zero gives an unspecified value. It converts implicitly from built-in
/// and narrower integers, and explicitly otherwise.
template <int Bits, bool Signed>
class WideInteger {
  static_assert(Bits == 128 || Bits == 256, "use a wide integer of 128 or 256 bits");
  static constexpr int limb_count = Bits / 64;
  using Unsigned = WideInteger<Bits, false>;

 public:
  /// Its `DType`.
  static constexpr DType scalar_dtype =
      Bits == 128 ? (Signed ? DType::i128 : DType::u128) : (Signed ? DType::i256 : DType::u256);

  /// The bits, least significant first.
  u64 limbs[limb_count];

  /// Leaves the value unset. `i128{}` is zero.
  WideInteger() = default;

  /// Extends a built-in integer by its own sign.
  template <typename U>
    requires std::is_integral_v<U>
  constexpr WideInteger(U value) {
    const u64 extension = std::is_signed_v<U> && static_cast<i64>(value) < 0 ? ~u64{0} : 0;
    for (u64& limb : limbs) limb = extension;
    limbs[0] = static_cast<u64>(value);
  }

  /// Extends or truncates another wide integer.
  template <int OtherBits, bool OtherSigned>
  constexpr explicit(OtherBits >= Bits)
      WideInteger(const WideInteger<OtherBits, OtherSigned>& other) {
    for (int i = 0; i < limb_count; ++i) {
      limbs[i] = i < OtherBits / 64 ? other.limbs[i] : other.extension();
    }
  }

  /// Truncates a floating-point number, which must be in range.
  template <typename F>
    requires is_float<F>
  constexpr explicit WideInteger(F value) {
    using Limits = std::numeric_limits<Widened<F>>;
    constexpr int mantissa_bits = Limits::digits - 1;
    const Widened<F> wide = value;
    const u64 bits = detail::bits_of(wide < 0 ? -wide : wide);
    const int biased = static_cast<int>(bits >> mantissa_bits) & (2 * Limits::max_exponent - 1);
    const int scale = biased - (Limits::max_exponent - 1) - mantissa_bits;
    constexpr u64 leading_one = u64{1} << mantissa_bits;
    const WideInteger mantissa = (bits & (leading_one - 1)) | leading_one;
    const WideInteger magnitude = scale < 0 ? mantissa >> -scale : mantissa << scale;
    *this = wide < 0 ? -magnitude : magnitude;
  }

  /// Truncates to an integer, or rounds to nearest even for a floating-point type.
  template <typename U>
    requires std::is_arithmetic_v<U>
  constexpr explicit operator U() const {
    if constexpr (std::is_same_v<U, bool>) {
      return *this != 0;
    } else if constexpr (std::is_integral_v<U>) {
      return static_cast<U>(limbs[0]);
    } else {
      // The top 64 bits round as the whole does, once their last says whether any others are set.
      const Unsigned whole = magnitude();
      const int excess = whole.bit_width() > 64 ? whole.bit_width() - 64 : 0;
      const Unsigned top = whole >> excess;
      U result = static_cast<U>(top.limbs[0] | ((top << excess) != whole ? 1 : 0));
      for (int i = 0; i < excess / 32; ++i) result *= U(0x1p32F);
      result *= static_cast<U>(1U << (excess % 32));
      return is_negative() ? -result : result;
    }
  }

  /// How many bits it takes to write the value as an unsigned number; 0 for zero.
  constexpr int bit_width() const {
    int width = 0;
    for (int i = 0; i < limb_count; ++i) {
      if (limbs[i] != 0) width = 64 * (i + 1) - __builtin_clzl(limbs[i]);
    }
    return width;
  }

  /// The operators, which mean what they do for a built-in integer.
  constexpr WideInteger operator+() const { return *this; }
  constexpr WideInteger operator-() const { return 0 - *this; }
  constexpr WideInteger operator~() const { return *this ^ -1; }
  constexpr WideInteger& operator++() { return *this += 1; }
  constexpr WideInteger& operator--() { return *this -= 1; }
  constexpr WideInteger operator++(int) { return ++*this - 1; }
  constexpr WideInteger operator--(int) { return --*this + 1; }

  friend constexpr WideInteger operator+(WideInteger a, const WideInteger& b) {
    u64 carry = 0;
    for (int i = 0; i < limb_count; ++i) {
      carry = add_to(a.limbs[i], carry);
      carry += add_to(a.limbs[i], b.limbs[i]);
    }
    return a;
  }

  friend constexpr WideInteger operator-(const WideInteger& a, const WideInteger& b) {
    return ~(~a + b);
  }

  friend constexpr WideInteger operator*(const WideInteger& a, const WideInteger& b) {
    WideInteger product{};
    for (int i = 0; i < limb_count; ++i) {
      u64 carry = 0;
      for (int j = 0; i + j < limb_count; ++j) {
        u64& limb = product.limbs[i + j];
        carry = add_to(limb, carry) + multiply_high(a.limbs[i], b.limbs[j]);
        carry += add_to(limb, a.limbs[i] * b.limbs[j]);
      }
    }
    return product;
  }

  friend constexpr WideInteger operator/(const WideInteger& a, const WideInteger& b) {
    Unsigned rest = a.magnitude();
    const WideInteger quotient(take_multiples(rest, b.magnitude()));
    return a.is_negative() != b.is_negative() ? -quotient : quotient;
  }

  friend constexpr WideInteger operator%(const WideInteger& a, const WideInteger& b) {
    Unsigned rest = a.magnitude();
    take_multiples(rest, b.magnitude());
    return WideInteger(a.is_negative() ? -rest : rest);
  }

  template <typename Count>
    requires is_integer<Count>
  friend constexpr WideInteger operator<<(const WideInteger& a, Count count) {
    return a.bits_from(-clamp_shift(count));
  }

  template <typename Count>
    requires is_integer<Count>
  friend constexpr WideInteger operator>>(const WideInteger& a, Count count) {
    return a.bits_from(clamp_shift(count));
  }

#define TN_WIDE_BITWISE(op)                                                       \
  friend constexpr WideInteger operator op(WideInteger a, const WideInteger& b) { \
    for (int i = 0; i < limb_count; ++i) a.limbs[i] = a.limbs[i] op b.limbs[i];   \
    return a;                                                                     \
  }
  TN_WIDE_BITWISE(&)
  TN_WIDE_BITWISE(|)
  TN_WIDE_BITWISE(^)
#undef TN_WIDE_BITWISE

#define TN_WIDE_ASSIGNMENT(op)                                        \
  constexpr WideInteger& operator op## = (const WideInteger& other) { \
    return *this = *this op other;                                    \
  }
  TN_WIDE_ASSIGNMENT(+)
  TN_WIDE_ASSIGNMENT(-)
  TN_WIDE_ASSIGNMENT(*)
  TN_WIDE_ASSIGNMENT(/)
  TN_WIDE_ASSIGNMENT(%)
  TN_WIDE_ASSIGNMENT(&)
  TN_WIDE_ASSIGNMENT(|)
  TN_WIDE_ASSIGNMENT(^)
  TN_WIDE_ASSIGNMENT(<<)
  TN_WIDE_ASSIGNMENT(>>)
#undef TN_WIDE_ASSIGNMENT

  friend constexpr bool operator==(const WideInteger& a, const WideInteger& b) {
    u64 difference = 0;
    for (int i = 0; i < limb_count; ++i) difference |= a.limbs[i] ^ b.limbs[i];
    return difference == 0;
  }

  friend constexpr bool operator<(const WideInteger& a, const WideInteger& b) {
    bool less = false;
    for (int i = 0; i < limb_count; ++i) {
      if (a.limbs[i] != b.limbs[i]) less = a.limbs[i] < b.limbs[i];
    }
    return a.is_negative() != b.is_negative() ? a.is_negative() : less;
  }
  friend constexpr bool operator>(const WideInteger& a, const WideInteger& b) { return b < a; }
  friend constexpr bool operator<=(const WideInteger& a, const WideInteger& b) { return !(b < a); }
  friend constexpr bool operator>=(const WideInteger& a, const WideInteger& b) { return !(a < b); }

 private:
  template <int, bool>
  friend class WideInteger;

  constexpr bool is_negative() const { return Signed && (limbs[limb_count - 1] >> 63) != 0; }
  constexpr u64 extension() const { return is_negative() ? ~u64{0} : 0; }
  constexpr Unsigned magnitude() const { return Unsigned(is_negative() ? -*this : *this); }

  // Returns the carry.
  static constexpr u64 add_to(u64& sum, u64 addend) {
    sum += addend;
    return sum < addend ? 1 : 0;
  }

  static constexpr u64 multiply_high(u64 a, u64 b) {
    constexpr u64 low = 0xFFFF'FFFF;
    const u64 first = (a >> 32) * (b & low) + (((a & low) * (b & low)) >> 32);
    const u64 second = (a & low) * (b >> 32) + (first & low);
    return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
  }

  // Long division: returns the quotient, and leaves the remainder in `rest`.
  static constexpr Unsigned take_multiples(Unsigned& rest, Unsigned divisor) {
    Unsigned quotient{};
    int place = rest.bit_width() - divisor.bit_width();
    if (place > 0) divisor = divisor << place;
    for (; place >= 0; --place) {
      const bool fits = rest >= divisor;
      if (fits) rest -= divisor;
      quotient = (quotient << 1) | fits;
      divisor = divisor >> 1;
    }
    return quotient;
  }

  template <typename Count>
  static constexpr int clamp_shift(Count count) {
    return WideInteger<256, false>(count) < Bits ? static_cast<int>(count) : Bits;
  }

  // The bits from `first` on, where zeros lie below the number and its sign above. Limbs are picked
  // by comparing and not by indexing, which would move them from registers to memory.
  constexpr WideInteger bits_from(int first) const {
    const auto limb_at = [&](int index) {
      u64 limb = index < 0 ? 0 : extension();
      for (int i = 0; i < limb_count; ++i) limb = i == index ? limbs[i] : limb;
      return limb;
    };
    const int offset = first & 63;
    WideInteger result{};
    for (int i = 0; i < limb_count; ++i) {
      const int index = i + (first >> 6);
      result.limbs[i] = (limb_at(index) >> offset) | (limb_at(index + 1) << 1 << (63 - offset));
    }
    return result;
  }
};

}  // namespace tenon

/// The limits of a wide integer.
template <int Bits, bool Signed>
class std::numeric_limits<tenon::WideInteger<Bits, Signed>> : public std::numeric_limits<unsigned> {
  using T = tenon::WideInteger<Bits, Signed>;

 public:
  static constexpr bool is_signed = Signed;
  static constexpr bool traps = false;
  static constexpr int digits = Signed ? Bits - 1 : Bits;
  static constexpr int digits10 = digits * 30103 / 100000;

  static constexpr T min() noexcept { return T(1) << digits; }
  static constexpr T lowest() noexcept { return min(); }
  static constexpr T max() noexcept { return ~min(); }
};
