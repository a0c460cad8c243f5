/// \file
/// Intrinsics that are each wrong in one plausible way.
#pragma once

#include <tenon/device/thread.hpp>

namespace wrong {

using namespace tenon;

TN_INLINE u32 bits_of(f32 value) { return __builtin_bit_cast(u32, value); }
TN_INLINE f32 from_bits(u32 bits) { return __builtin_bit_cast(f32, bits); }

TN_INLINE u32 round_bits(f32 value) {
  return (bits_of(value) + 0x7FFF + (bits_of(value) >> 16 & 1)) >> 16;
}
TN_INLINE u32 to_bf16(f32 value) { return value != value ? 0x7FC0 : round_bits(value); }

TN_INLINE u32 truncate_to_bf16(f32 low, f32 high) {
  return bits_of(low) >> 16 | bits_of(high) >> 16 << 16;
}
TN_INLINE u32 round_even_nan_to_bf16(f32 low, f32 high) {
  return round_bits(low) | round_bits(high) << 16;
}
TN_INLINE u32 pack_low_bf16_twice(f32 low, f32 /*high*/) { return to_bf16(low) * 0x10001; }
u32 undefined_pack(f32 low, f32 high);

TN_INLINE f32 flush_f16(u16 code) {
  const u32 exponent = code >> 10 & 31;
  const u32 wide = exponent == 31 ? 255 : exponent + 112;
  return from_bits((code & 0x8000U) << 16 |
                   (exponent == 0 ? 0 : wide << 23 | (code & 1023U) << 13));
}

TN_INLINE f32 unpack_e4m3_without_nan(u8 code) {
  return from_bits((code & 0x80U) << 24 | (code & 0x7FU) << 20) * 0x1p120F;
}

TN_INLINE i32 thread_x() { return thread_idx().x; }
TN_INLINE i32 one() { return 1; }

TN_INLINE f32 rough_rsqrt(f32 x) {
  f32 guess = from_bits(0x5F375A86 - bits_of(x) / 2);
  for (int step = 0; step < 2; ++step) guess *= 1.5F - 0.5F * x * guess * guess;
  return guess;
}

TN_INLINE void copy_without_zeros(void* shared, const void* global, i32 bytes) {
  for (i32 i = 0; i < bytes; ++i) static_cast<u8*>(shared)[i] = static_cast<const u8*>(global)[i];
}

TN_INLINE void nothing(i32 /*pending*/ = 0) {}

}  // namespace wrong
