/// \file
/// Integers that are known at compile time, and passed around as values.
#pragma once

#include <type_traits>

#include <tenon/device/printer.hpp>

namespace tenon {

/// The integer `N`, in a type of its own that takes no storage. Arithmetic on two constants gives a
/// constant, and on a constant and a run-time integer an `i64`.
template <i64 N>
struct Constant {
  static constexpr i64 value = N;

  constexpr operator i64() const { return N; }

#define TN_DEFINE_OPERATOR(symbol)                                      \
  template <i64 M>                                                      \
  constexpr Constant<(N symbol M)> operator symbol(Constant<M>) const { \
    return {};                                                          \
  }
  TN_DEFINE_OPERATOR(+)
  TN_DEFINE_OPERATOR(-)
  TN_DEFINE_OPERATOR(*)
  TN_DEFINE_OPERATOR(/)
  TN_DEFINE_OPERATOR(%)
#undef TN_DEFINE_OPERATOR
};

/// `constant<rows>` is a constant expression as a `Constant`.
template <i64 N>
inline constexpr Constant<N> constant{};

/// `64_c` is `constant<64>`.
template <char... Digits>
constexpr auto operator""_c() {
  constexpr char digits[] = {Digits...};
  static_assert(
      (digits[0] != '0' || sizeof(digits) == 1) && ((Digits >= '0' && Digits <= '9') && ...),
      "write plain decimal digits before _c, or use constant<N>");
  constexpr i64 number = [] {
    i64 sum = 0;
    ((sum = sum * 10 + (Digits - '0')), ...);
    return sum;
  }();
  return Constant<number>{};
}

/// `ceil_div` of two constants, as a constant.
template <i64 Count, i64 Step>
constexpr Constant<ceil_div(Count, Step)> ceil_div(Constant<Count> /*count*/,
                                                   Constant<Step> /*step*/) {
  return {};
}

/// Whether a number, tuple or layout of type `T` is wholly known at compile time.
template <typename T>
inline constexpr bool is_static = __is_empty(T);

/// Prints as the number.
template <i64 N>
TN_INLINE void print_to(Printer& out, Constant<N> /*number*/) {
  out(N);
}

namespace detail {

template <typename T, i64 N>
inline constexpr bool is_constant = std::is_same_v<std::remove_const_t<T>, Constant<N>>;

/// Run-time extents and strides are all 64 bits wide, so that no product of them overflows.
template <typename T>
using AsExtent = std::conditional_t<std::is_integral_v<T>, i64, T>;

/// `Function(numbers...)`, as a constant if they all are.
template <auto Function, typename... Numbers>
constexpr auto fold(Numbers... numbers) {
  if constexpr ((is_static<Numbers> && ...)) {
    return Constant<Function(Numbers::value...)>{};
  } else {
    return i64{Function(numbers...)};
  }
}

}  // namespace detail
}  // namespace tenon
