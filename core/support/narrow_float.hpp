/// \file
/// The host's own conversions for f16, bf16 and the fp8 formats. They are slow, plain, and share
/// nothing with the device library's, so that they can serve as its reference.
#pragma once

#include <cstdint>

#include <tenon/types.h>

namespace tenon {

enum class Overflow {
  special,   ///< To infinity, or to NaN in a format that has none.
  saturate,  ///< To the largest finite value. Infinities too.
};

double decode_narrow_float(tn_dtype dtype, std::uint32_t code);
/// Rounds to nearest even.
std::uint32_t encode_narrow_float(tn_dtype dtype, double value,
                                  Overflow overflow = Overflow::special);

}  // namespace tenon
