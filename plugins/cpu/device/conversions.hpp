/// \file
/// f16 conversions for processors that have them: F16C and NEON. Casts are used in place of those
/// instructions' builtins so that the vectoriser can widen them.
#pragma once

#include <tenon/device/annotations.hpp>
#include <tenon/device/scalar.hpp>

namespace tenon::cpu {

TN_INLINE u32 pack_f16(f32 low, f32 high) {
  return u32{__builtin_bit_cast(u16, static_cast<_Float16>(low))} |
         (u32{__builtin_bit_cast(u16, static_cast<_Float16>(high))} << 16);
}

TN_INLINE f32 unpack_f16(u16 code) { return static_cast<f32>(__builtin_bit_cast(_Float16, code)); }

}  // namespace tenon::cpu
