/// \file
/// Complex numbers.
#pragma once

#include <type_traits>

#include <tenon/device/math.hpp>

namespace tenon {

/// A complex number whose parts are floats of any width, or `Simd` vectors of them.
///
/// As in `std::complex`, the real part comes first in memory. Arithmetic follows the textbook
/// formulas, so a product with an infinite part may hold NaN.
template <typename T>
struct Complex {
  static_assert(is_float<LaneType<T>>, "give Complex a floating-point type, or a Simd of one");

  /// The real part.
  T re;
  /// The imaginary part.
  T im;

  /// Leaves the value unset. `Complex<T>{}` is zero.
  Complex() = default;

  /// `real + imaginary * i`.
  TN_INLINE constexpr Complex(T real, T imaginary) : re(real), im(imaginary) {}

  /// A real number.
  template <typename U>
    requires std::is_convertible_v<U, T>
  TN_INLINE constexpr Complex(const U& real) : re(real), im(0) {}

  /// Converts both parts, or copies one number to every lane.
  template <typename U>
  TN_INLINE constexpr explicit Complex(const Complex<U>& other)
      : re(cast<LaneType<T>>(other.re)), im(cast<LaneType<T>>(other.im)) {}

  /// Arithmetic and its assignments, with complex or real operands.
  TN_INLINE constexpr Complex operator+() const { return *this; }
  TN_INLINE constexpr Complex operator-() const { return {-re, -im}; }

  TN_INLINE friend constexpr Complex operator+(const Complex& a, const Complex& b) {
    return {a.re + b.re, a.im + b.im};
  }
  TN_INLINE friend constexpr Complex operator-(const Complex& a, const Complex& b) {
    return {a.re - b.re, a.im - b.im};
  }
  TN_INLINE friend constexpr Complex operator*(const Complex& a, const Complex& b) {
    const Wide x(a);
    const Wide y(b);
    return Complex(Wide{x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re});
  }
  /// Scales the divisor first, so that its square neither overflows nor vanishes.
  TN_INLINE friend constexpr Complex operator/(const Complex& a, const Complex& b) {
    const Wide divisor(b);
    const auto scale = max(abs(divisor.re), abs(divisor.im));
    const Wide unit = divisor / scale;
    const Wide inverse = Wide{unit.re, -unit.im} / (unit.re * unit.re + unit.im * unit.im);
    return Complex(Wide(a) * inverse / scale);
  }

  template <Numeric Real>
  TN_INLINE friend constexpr Complex operator*(const Complex& a, const Real& b) {
    return {a.re * b, a.im * b};
  }
  template <Numeric Real>
  TN_INLINE friend constexpr Complex operator*(const Real& a, const Complex& b) {
    return b * a;
  }
  template <Numeric Real>
  TN_INLINE friend constexpr Complex operator/(const Complex& a, const Real& b) {
    return {a.re / b, a.im / b};
  }

#define TN_COMPLEX_ASSIGNMENT(op)                                     \
  template <typename Other>                                           \
  TN_INLINE constexpr Complex& operator op## = (const Other& other) { \
    return *this = *this op other;                                    \
  }
  TN_COMPLEX_ASSIGNMENT(+)
  TN_COMPLEX_ASSIGNMENT(-)
  TN_COMPLEX_ASSIGNMENT(*)
  TN_COMPLEX_ASSIGNMENT(/)
#undef TN_COMPLEX_ASSIGNMENT

  /// Compares both parts. Vectors give a mask.
  TN_INLINE friend constexpr WithLanes<T, bool> operator==(const Complex& a, const Complex& b) {
    return a.re == b.re && a.im == b.im;
  }
  TN_INLINE friend constexpr WithLanes<T, bool> operator!=(const Complex& a, const Complex& b) {
    return !(a == b);
  }

 private:
  using Wide = Complex<WithLanes<T, Widened<LaneType<T>>>>;
};

/// The complex conjugate.
template <typename T>
TN_INLINE constexpr Complex<T> conj(const Complex<T>& z) {
  return {z.re, -z.im};
}

/// The square of the magnitude, as `std::norm` gives it.
template <typename T>
TN_INLINE constexpr T norm(const Complex<T>& z) {
  const auto re = detail::widen(z.re);
  const auto im = detail::widen(z.im);
  return cast<LaneType<T>>(re * re + im * im);
}

/// The magnitude, which overflows or vanishes only if the true one does.
template <typename T>
TN_INLINE T abs(const Complex<T>& z) {
  const auto re = abs(detail::widen(z.re));
  const auto im = abs(detail::widen(z.im));
  const auto larger = max(re, im);
  const auto ratio = select(re < im, re, im) / select(re < im, im, re);
  const auto general = larger * sqrt(fma(ratio, ratio, 1));
  return cast<LaneType<T>>(select(isinf(larger) || re + im == 0, larger, general));
}

/// e to the power `z`.
template <typename T>
TN_INLINE Complex<T> exp(const Complex<T>& z) {
  const auto angle = detail::widen(z.im);
  return Complex<T>(Complex(cos(angle), sin(angle)) * exp(detail::widen(z.re)));
}

/// `if_true` where `condition` holds and `if_false` elsewhere, as for real numbers.
template <Numeric Condition, typename T>
TN_INLINE constexpr Complex<T> select(const Condition& condition, const Complex<T>& if_true,
                                      const Complex<T>& if_false) {
  return {select(condition, if_true.re, if_false.re), select(condition, if_true.im, if_false.im)};
}

}  // namespace tenon
