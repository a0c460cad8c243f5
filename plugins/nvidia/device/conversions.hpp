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

// Bound from sm_89 on.
#if __CUDA_ARCH__ >= 890

TN_INLINE u16 pack_e4m3fn(f32 low, f32 high) { return __nvvm_ff_to_e4m3x2_rn(high, low); }

TN_INLINE f32 unpack_e4m3fn(u8 code) {
  const u32 pair = __builtin_bit_cast(u32, __nvvm_e4m3x2_to_f16x2_rn(code));
  return unpack_f16(static_cast<u16>(pair));
}

TN_INLINE u16 pack_e5m2(f32 low, f32 high) { return __nvvm_ff_to_e5m2x2_rn(high, low); }

#endif

}  // namespace tenon::nvidia
