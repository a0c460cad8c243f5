#include <tenon/device.hpp>

using namespace tenon;

template <typename T>
TN_KERNEL void fused(const T* x, T* out) {
  const i64 i = global_idx().x;
  out[i] = __builtin_elementwise_fma(x[3 * i], x[3 * i + 1], x[3 * i + 2]);
}

template <typename T>
TN_KERNEL void rounded(const T* x, T* out) {
  const i64 i = global_idx().x;
  out[5 * i] = __builtin_elementwise_floor(x[i]);
  out[5 * i + 1] = __builtin_elementwise_ceil(x[i]);
  out[5 * i + 2] = __builtin_elementwise_trunc(x[i]);
  out[5 * i + 3] = __builtin_elementwise_round(x[i]);
  out[5 * i + 4] = __builtin_elementwise_roundeven(x[i]);
}

/// LLVM calls `fminf` and `fmaxf` for halves, whose arithmetic it does in `float`.
TN_KERNEL void ordered(const u16* halves, f32* out) {
  const i64 i = global_idx().x;
  const auto a = __builtin_bit_cast(_Float16, halves[2 * i]);
  const auto b = __builtin_bit_cast(_Float16, halves[2 * i + 1]);
  out[2 * i] = __builtin_elementwise_minnum(a, b);
  out[2 * i + 1] = __builtin_elementwise_maxnum(a, b);
}

template <typename T>
TN_KERNEL void narrowed(const T* x, u16* halves, u16* bfloats) {
  const i64 i = global_idx().x;
  halves[i] = __builtin_bit_cast(u16, static_cast<_Float16>(x[i]));
  bfloats[i] = __builtin_bit_cast(u16, static_cast<__bf16>(x[i]));
}

TN_KERNEL void widened(f32* out) {
  out[global_idx().x] = __builtin_bit_cast(_Float16, static_cast<u16>(global_idx().x));
}

TN_KERNEL void divided(u64* x) {
  auto* wide = reinterpret_cast<unsigned __int128*>(x);
  wide[2] = wide[0] / wide[1];
  wide[3] = wide[0] % wide[1];
}

TN_KERNEL void moved(u8* bytes, u64 count) {
  __builtin_memmove(bytes + 3, bytes, count);
  __builtin_memmove(bytes + 1, bytes + 8, count);
  __builtin_memcpy(bytes + 2 * count, bytes, count);
  __builtin_memset(bytes + 5, 7, count / 2);
}
