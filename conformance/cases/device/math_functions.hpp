/// \file
/// The math functions, as expressions that mean the same in a kernel and in the host's reference.
#pragma once

/// X(name, expression of x, y and z, ULP in f32, ULP in f64). Half a ULP is correct rounding.
// clang-format off
#define TN_MATH_FUNCTIONS(X) \
  X(exp, exp(x), 2, 2) \
  X(exp2, exp2(x), 2, 2) \
  X(log, log(x), 2, 2) \
  X(log2, log2(x), 2, 2) \
  X(pow, pow(x, y), 4, 4) \
  X(sin, sin(x), 3, 3) \
  X(cos, cos(x), 3, 3) \
  X(tanh, tanh(x), 3, 3) \
  X(erf, erf(x), 3, 3) \
  X(rsqrt, rsqrt(x), 2, 2) \
  X(sqrt, sqrt(x), 3, 0.5) \
  X(divide, x / y, 3, 0.5) \
  X(fma, fma(x, y, z), 0.5, 0.5) \
  X(floor, floor(x), 0, 0) \
  X(ceil, ceil(x), 0, 0) \
  X(trunc, trunc(x), 0, 0) \
  X(rint, rint(x), 0, 0) \
  X(round, round(x), 0, 0) \
  X(abs, abs(x), 0, 0) \
  X(copysign, copysign(x, y), 0, 0) \
  X(clamp, clamp(x, -1, 2), 0, 0) \
  X(min, min(x, y) + 0, 0, 0) /* Either of two zeros may be chosen, which the sum hides. */ \
  X(max, max(x, y) + 0, 0, 0) \
  X(isnan, isnan(x), 0, 0) \
  X(isinf, isinf(x), 0, 0) \
  X(isfinite, isfinite(x), 0, 0) \
  X(isnormal, isnormal(x), 0, 0) \
  X(signbit, signbit(x), 0, 0)
// clang-format on

namespace tenon::conformance {

#define TN_ENUMERATOR(name, ...) name,
enum class MathFunction : int { TN_MATH_FUNCTIONS(TN_ENUMERATOR) };
#undef TN_ENUMERATOR

}  // namespace tenon::conformance
