/// \file
/// The S-shaped functions, of numbers or vectors of any floating-point type.
#pragma once

#include <tenon/device/math/building_blocks.hpp>
#include <tenon/device/math/exponential.hpp>

namespace tenon {

/// The hyperbolic tangent, within 3 ULP.
template <Numeric V>
TN_INLINE V tanh(const V& x) {
  using Wide = decltype(detail::widen(x));
  const Wide wide = detail::widen(x);
  const Wide r = abs(wide);
  const Wide square = r * r;
  const Wide near = fma(r * square, detail::polynomial(square, detail::ConstantsOf<Wide>::tanh), r);
  // The bound changes no result, and spares the division its slow path for huge numbers.
  const Wide far = 1 - 2 / (exp(2 * select(r > 20, 20, r)) + 1);
  return cast<LaneType<V>>(copysign(select(r < 0.625F, near, far), wide));
}

/// The error function, within 3 ULP.
template <Numeric V>
TN_INLINE V erf(const V& x) {
  using Wide = decltype(detail::widen(x));
  using Constants = detail::ConstantsOf<Wide>;
  constexpr LaneType<Wide> rounds_to_one = sizeof(LaneType<Wide>) == 4 ? 4 : 6;
  const Wide wide = detail::widen(x);
  const Wide r = abs(wide);
  const Wide near = fma(r, detail::polynomial(r * r, Constants::erf), r);
  const Wide far = 1 - exp2(detail::polynomial(r - 1, Constants::erf_tail));
  return cast<LaneType<V>>(copysign(select(r >= rounds_to_one, 1, select(r < 1, near, far)), wide));
}

}  // namespace tenon
