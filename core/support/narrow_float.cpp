#include "core/support/narrow_float.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/support/names.hpp"
#include "core/support/text.hpp"

namespace tenon {
namespace {

struct Format {
  int fraction_bits;
  int bias;
  std::uint32_t sign;
  std::uint32_t largest;  ///< The code of the largest finite value.
  std::uint32_t nan;      ///< Equal to `sign` in the formats that have no negative zero.
  bool has_infinity;      ///< If so, it follows `largest`.
};

Format format_of(tn_dtype dtype) {
  switch (dtype) {
    case TN_DTYPE_F16:
      return {10, 15, 0x8000, 0x7bff, 0x7e00, true};
    case TN_DTYPE_BF16:
      return {7, 127, 0x8000, 0x7f7f, 0x7fc0, true};
    case TN_DTYPE_F8_E4M3FN:
      return {3, 7, 0x80, 0x7e, 0x7f, false};
    case TN_DTYPE_F8_E4M3FNUZ:
      return {3, 8, 0x80, 0x7f, 0x80, false};
    case TN_DTYPE_F8_E5M2:
      return {2, 15, 0x80, 0x7b, 0x7e, true};
    case TN_DTYPE_F8_E5M2FNUZ:
      return {2, 16, 0x80, 0x7f, 0x80, false};
    case TN_DTYPE_F8_E3M4:
      return {4, 3, 0x80, 0x6f, 0x78, true};
    default:
      fail(TN_ERROR_INVALID_ARGUMENT, "{} is not a narrow float type", dtype_name(dtype));
  }
}

double decode_magnitude(const Format& layout, std::uint32_t code) {
  if (code > layout.largest) {
    const bool infinite = layout.has_infinity && code == layout.largest + 1;
    return infinite ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
  }
  const int exponent = std::max(static_cast<int>(code >> layout.fraction_bits), 1);
  const std::uint32_t significand = code - ((exponent - 1) << layout.fraction_bits);
  return std::ldexp(significand, exponent - layout.bias - layout.fraction_bits);
}

/// The result may be past `largest`.
std::uint32_t encode_magnitude(const Format& layout, double magnitude) {
  if (std::isinf(magnitude)) return layout.largest + 1;
  if (magnitude == 0) return 0;
  const int exponent = std::max(std::ilogb(magnitude) + layout.bias, 1);
  const double significand = std::ldexp(magnitude, layout.fraction_bits + layout.bias - exponent);
  // A significand that rounds up to the next power of two carries into the exponent.
  return ((exponent - 1) << layout.fraction_bits) + std::lrint(significand);
}

}  // namespace

double decode_narrow_float(tn_dtype dtype, std::uint32_t code) {
  const Format layout = format_of(dtype);
  if (code == layout.nan) return std::numeric_limits<double>::quiet_NaN();
  const double magnitude = decode_magnitude(layout, code & (layout.sign - 1));
  return (code & layout.sign) != 0 ? -magnitude : magnitude;
}

std::uint32_t encode_narrow_float(tn_dtype dtype, double value, Overflow overflow) {
  const Format layout = format_of(dtype);
  const std::uint32_t sign = std::signbit(value) ? layout.sign : 0;
  if (std::isnan(value)) return sign | layout.nan;
  const std::uint32_t code = encode_magnitude(layout, std::fabs(value));
  if (code == 0 && layout.nan == layout.sign) return 0;
  if (code <= layout.largest) return sign | code;
  if (overflow == Overflow::saturate) return sign | layout.largest;
  return sign | (layout.has_infinity ? layout.largest + 1 : layout.nan);
}

}  // namespace tenon
