/// \file
/// `f16`, `bf16` and the fp8 types.
#pragma once

#include <limits>
#include <type_traits>

#include <tenon/device/cast.hpp>

namespace tenon {

/// A floating-point number of 8 or 16 bits. Use it by a short name, such as `f16` or `f8_e4m3fn`.
///
/// It converts implicitly from built-in numbers and to `f32` and `f64`, and explicitly otherwise.
/// Arithmetic is correctly rounded. With an integer it gives this type, with `f32` or `f64` that
/// type, and with another narrow float `f32`. Each step rounds, so keep long sums in `f32`.
template <DType Type>
class NarrowFloat {
  template <typename U>
  using Mixed =
      std::conditional_t<is_float<U> && !std::is_same_v<U, NarrowFloat>, Widened<U>, NarrowFloat>;

 public:
  /// The unsigned integer that holds the bits.
  using Code = detail::FloatCode<Type>;
  /// Its `DType`.
  static constexpr DType scalar_dtype = Type;

  /// Leaves the value unset, as `float` does. `f16{}` is zero.
  NarrowFloat() = default;

  /// Rounds as `cast` does.
  template <typename U>
    requires is_number<U>
  TN_INLINE constexpr explicit(!std::is_arithmetic_v<U>) NarrowFloat(U value)
      : code_(cast<NarrowFloat>(value).code_) {}

  /// Exact for a floating-point type; truncates for an integer.
  template <typename U>
    requires std::is_arithmetic_v<U>
  TN_INLINE constexpr explicit(!is_float<U>) operator U() const {
    return cast<U>(*this);
  }

  /// The number that has these bits.
  TN_INLINE static constexpr NarrowFloat from_bits(Code code) {
    return __builtin_bit_cast(NarrowFloat, code);
  }

  /// The bits of this number.
  TN_INLINE constexpr Code bits() const { return code_; }

  /// The number itself.
  TN_INLINE constexpr NarrowFloat operator+() const { return *this; }
  /// Flips the sign, unless the format has no such code.
  TN_INLINE constexpr NarrowFloat operator-() const {
    constexpr detail::FloatFormat format = detail::format_of(Type);
    constexpr u32 sign_bit = format.sign_bit();
    if constexpr (format.specials == detail::SpecialCodes::unsigned_zero) {
      if (code_ % sign_bit == 0) return *this;
    }
    return from_bits(static_cast<Code>(code_ ^ sign_bit));
  }

  // f32 has more than twice the digits of any narrow float, so rounding to it first is harmless.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators and types.
#define TN_NARROW_OPERATOR(op, Result)                                \
  template <typename U>                                               \
    requires is_number<U>                                             \
  TN_INLINE friend constexpr Result operator op(NarrowFloat a, U b) { \
    using Wide = Widened<Mixed<U>>;                                   \
    return cast<Result>(cast<Wide>(a) op cast<Wide>(b));              \
  }                                                                   \
  template <typename U>                                               \
    requires std::is_arithmetic_v<U>                                  \
  TN_INLINE friend constexpr Result operator op(U a, NarrowFloat b) { \
    using Wide = Widened<Mixed<U>>;                                   \
    return cast<Result>(cast<Wide>(a) op cast<Wide>(b));              \
  }
#define TN_NARROW_ARITHMETIC(op)                                         \
  TN_NARROW_OPERATOR(op, Mixed<U>)                                       \
  template <typename U>                                                  \
    requires is_number<U>                                                \
  TN_INLINE constexpr NarrowFloat& operator op## = (U other) {           \
    return *this = cast<NarrowFloat>(*this op other);                    \
  }                                                                      \
  template <typename U>                                                  \
    requires std::is_floating_point_v<U>                                 \
  TN_INLINE friend constexpr U& operator op## = (U & a, NarrowFloat b) { \
    return a = a op b;                                                   \
  }
  /// Arithmetic, its assignments, and comparisons, with a number of any type.
  TN_NARROW_ARITHMETIC(+)
  TN_NARROW_ARITHMETIC(-)
  TN_NARROW_ARITHMETIC(*)
  TN_NARROW_ARITHMETIC(/)
  TN_NARROW_OPERATOR(==, bool)
  TN_NARROW_OPERATOR(!=, bool)
  TN_NARROW_OPERATOR(<, bool)
  TN_NARROW_OPERATOR(<=, bool)
  TN_NARROW_OPERATOR(>, bool)
  TN_NARROW_OPERATOR(>=, bool)
#undef TN_NARROW_ARITHMETIC
#undef TN_NARROW_OPERATOR
  // NOLINTEND(bugprone-macro-parentheses)

 private:
  Code code_;
};

}  // namespace tenon

// NOLINTBEGIN(readability-identifier-naming): the standard chose the names.

/// The limits of a narrow float. Where the format has no infinity, `infinity()` does not compile.
template <tenon::DType Type>
class std::numeric_limits<tenon::NarrowFloat<Type>> {
  using T = tenon::NarrowFloat<Type>;
  static constexpr tenon::detail::FloatFormat format = tenon::detail::format_of(Type);

  static constexpr T with_code(tenon::u32 code) {
    return T::from_bits(static_cast<typename T::Code>(code));
  }
  static constexpr int floor_log10_of_power_of_two(int exponent) {
    return exponent * 30103 / 100000;
  }

 public:
  static constexpr bool is_specialized = true;
  static constexpr bool is_signed = true;
  static constexpr bool is_integer = false;
  static constexpr bool is_exact = false;
  static constexpr bool is_bounded = true;
  static constexpr bool is_modulo = false;
  static constexpr bool is_iec559 = Type == tenon::DType::f16;
  static constexpr bool has_infinity = format.has_infinity();
  static constexpr bool has_quiet_NaN = true;
  static constexpr bool has_signaling_NaN = has_infinity;
  static constexpr bool traps = false;
  static constexpr bool tinyness_before = false;
  static constexpr float_round_style round_style = round_to_nearest;
  static constexpr int radix = 2;
  static constexpr int digits = format.mantissa_bits + 1;
  static constexpr int digits10 = floor_log10_of_power_of_two(digits - 1);
  static constexpr int max_digits10 = floor_log10_of_power_of_two(digits) + 2;
  static constexpr int min_exponent = 2 - format.bias;
  static constexpr int max_exponent =
      static_cast<int>(format.max_code() >> format.mantissa_bits) - format.bias + 1;
  static constexpr int min_exponent10 = -floor_log10_of_power_of_two(1 - min_exponent);
  static constexpr int max_exponent10 = floor_log10_of_power_of_two(max_exponent);

  static constexpr T min() noexcept { return with_code(format.min_normal_code()); }
  static constexpr T max() noexcept { return with_code(format.max_code()); }
  static constexpr T lowest() noexcept { return -max(); }
  static constexpr T denorm_min() noexcept { return with_code(1); }
  static constexpr T epsilon() noexcept {
    constexpr T value(1.0F / format.min_normal_code());
    return value;
  }
  static constexpr T round_error() noexcept {
    return with_code((format.bias - 1) * format.min_normal_code());
  }
  static constexpr T quiet_NaN() noexcept { return with_code(format.nan_code()); }
  static constexpr T signaling_NaN() noexcept {
    return with_code(format.overflow_code() + (has_infinity ? 1 : 0));
  }
  static constexpr T infinity() noexcept {
    static_assert(has_infinity, "use max() or lowest(): this fp8 format has no infinity");
    return with_code(format.overflow_code());
  }
};

// NOLINTEND(readability-identifier-naming)
