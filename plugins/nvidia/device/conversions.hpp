/// \file
/// Conversions to and from the narrow floating-point types. Instructions that make a pair take its
/// high half first.
#pragma once

#include <tenon/device/annotations.hpp>
#include <tenon/device/scalar.hpp>

namespace tenon::nvidia {

TN_INLINE u32 pack_f16(f32 low, f32 high) {
  return __builtin_bit_cast(u32, __nvvm_ff2f16x2_rn(high, low));
}

TN_INLINE f32 unpack_f16(u16 code) { return __builtin_bit_cast(_Float16, code); }

TN_INLINE u32 pack_bf16(f32 low, f32 high) {
  return __builtin_bit_cast(u32, __nvvm_ff2bf16x2_rn(high, low));
}

// Bound from sm_89 on. Clang's builtins for these would refuse sm_90 at PTX 8.0, which has them.

TN_INLINE u16 pack_e4m3fn(f32 low, f32 high) {
  u16 pair;
  asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(high), "f"(low));
  return pair;
}

TN_INLINE f32 unpack_e4m3fn(u8 code) {
  u32 halves;
  asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(halves) : "h"(u16{code}));
  return unpack_f16(static_cast<u16>(halves));
}

TN_INLINE u16 pack_e5m2(f32 low, f32 high) {
  u16 pair;
  asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(high), "f"(low));
  return pair;
}

}  // namespace tenon::nvidia
