/// \file
/// The special function unit. Each of these is one instruction because it takes subnormal numbers
/// as zero; the forms that keep them add a test and two multiplications.
#pragma once

#include <tenon/device/annotations.hpp>
#include <tenon/device/scalar.hpp>

namespace tenon::nvidia {

TN_INLINE f32 fast_exp2(f32 x) { return __nvvm_ex2_approx_ftz_f(x); }
TN_INLINE f32 fast_log2(f32 x) { return __nvvm_lg2_approx_ftz_f(x); }
TN_INLINE f32 fast_sin(f32 x) { return __nvvm_sin_approx_ftz_f(x); }
TN_INLINE f32 fast_cos(f32 x) { return __nvvm_cos_approx_ftz_f(x); }
TN_INLINE f32 fast_rsqrt(f32 x) { return __nvvm_rsqrt_approx_ftz_f(x); }
TN_INLINE f32 fast_reciprocal(f32 x) { return __nvvm_rcp_approx_ftz_f(x); }

TN_INLINE f32 fast_tanh(f32 x) {
  f32 result;
  asm("tanh.approx.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

}  // namespace tenon::nvidia
