#include <tenon/device.hpp>

#include "both_ways.kernel.hpp"

using namespace tenon;

static_assert(std::is_same_v<decltype(min(1, 2L)), i64> && min(3, 2L) == 2 && max(1.5F, 2) == 2);
static_assert(std::is_same_v<decltype(max(i8{}, i8{})), i8> && clamp(5, 0, 3) == 3 && abs(-4) == 4);
static_assert(std::is_same_v<decltype(pow(f16{}, 2)), f16>);

#define STEP(function, ...) step([](auto... x) { return function(x...); }, __VA_ARGS__)

template <typename T>
TN_KERNEL void approximated(T* out, const T* in) {
  BothWays<T> step{out};
  STEP(exp, in);
  STEP(exp2, in);
  STEP(log, in);
  STEP(log2, in);
  STEP(sin, in);
  STEP(cos, in);
  STEP(tanh, in);
  STEP(erf, in);
  STEP(rsqrt, in);
}

template <typename T>
TN_KERNEL void power(T* out, const T* a, const T* b) {
  BothWays<T> step{out};
  STEP(pow, a, b);
}

template <typename T>
TN_KERNEL void exact(T* out, const T* a, const T* b) {
  BothWays<T> step{out};
  STEP(sqrt, a);
  STEP(floor, a);
  STEP(ceil, a);
  STEP(trunc, a);
  STEP(rint, a);
  STEP(round, a);
  STEP(abs, a);
  STEP(isnan, a);
  STEP(isinf, a);
  STEP(isfinite, a);
  STEP(isnormal, a);
  STEP(signbit, a);
  STEP(copysign, a, b);
  step([](auto x) { return clamp(x, -1, 2); }, a);
  // Adding zero hides which of two zeros was chosen, as the contract does.
  step([](auto x, auto y) { return min(x, y) + 0; }, a, b);
  step([](auto x, auto y) { return max(x, y) + 0; }, a, b);
}

template <typename T>
TN_KERNEL void fused(T* out, const T* a, const T* b, const T* c) {
  BothWays<T> step{out};
  STEP(fma, a, b, c);
}

TN_KERNEL void fast_variants(f32* out, const f32* in) {
  BothWays<f32> step{out};
  STEP(fast::exp, in);
  STEP(fast::exp2, in);
  STEP(fast::log, in);
  STEP(fast::log2, in);
  STEP(fast::sin, in);
  STEP(fast::cos, in);
  STEP(fast::tanh, in);
  STEP(fast::rsqrt, in);
  STEP(fast::reciprocal, in);
}

// Appends the real part of `function(a + b i, c + d i)`, then the imaginary part.
TN_KERNEL void complex_numbers(f32* out, const f32* a, const f32* b, const f32* c, const f32* d) {
  BothWays<f32> step{out};
  const auto both_parts = [&](auto function) {
    const auto apply = [=]<typename T>(T re, T im, T other_re, T other_im) {
      return Complex<T>(function(Complex{re, im}, Complex{other_re, other_im}));
    };
    step([=](auto... parts) { return apply(parts...).re; }, a, b, c, d);
    step([=](auto... parts) { return apply(parts...).im; }, a, b, c, d);
  };
  both_parts([](auto z, auto w) { return 2 * z - conj(w) / 4; });
  both_parts([](auto z, auto w) { return z /= w; });
  both_parts([](auto z, auto) { return abs(z); });
  both_parts([](auto z, auto w) { return z * w + 1; });
  both_parts([](auto z, auto w) { return select(z != w && norm(z) < norm(w), exp(z), -w); });
}
