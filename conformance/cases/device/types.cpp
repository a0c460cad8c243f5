// Kernels for the cases on the types that have no arithmetic of their own in most hardware.
#include <tenon/device.hpp>

using namespace tenon;

template <typename T>
TN_KERNEL TN_LAUNCH_BOUNDS(1) void compute_wide(const T* operands, T* results) {
  const T a = operands[2 * block_idx().x];
  const T b = operands[2 * block_idx().x + 1];
  const auto shift = static_cast<i32>(b.limbs[0] % (8 * sizeof(T)));
  T* next = results + 9 * block_idx().x;
  *next++ = a + b;
  *next++ = a - b;
  *next++ = a * b;
  *next++ = a / b;
  *next++ = a % b;
  *next++ = a << shift;
  *next++ = a >> shift;
  *next++ = (a & ~b) ^ (b | 5);
  *next = a < b ? a : b;
}

template <typename T>
TN_KERNEL TN_LAUNCH_BOUNDS(1) void compute_narrow(const T* operands, T* results, i32 each) {
#pragma clang loop vectorize(disable) unroll(disable)
  for (i32 i = block_idx().x * each; i < (block_idx().x + 1) * each; ++i) {
    const T a = operands[2 * i];
    const T b = operands[2 * i + 1];
    results[4 * i] = a + b;
    results[4 * i + 1] = a - b;
    results[4 * i + 2] = a * b;
    results[4 * i + 3] = T((a < b ? 1 : 0) + (a == b ? 2 : 0));
  }
}

TN_KERNEL void compute_booleans(const bool* a, const bool* b, bool* results, i32* counts) {
  const i64 i = global_idx().x;
  results[3 * i] = a[i] && !b[i];
  results[3 * i + 1] = a[i] != b[i];
  results[3 * i + 2] = cast<bool>(counts[i]);
  counts[i] = a[i] + b[i];
}

/// Each of `whole` as every kind of integer to `T`, and each of `real` back.
template <typename T>
TN_KERNEL void convert_integers(const i64* whole, const T* real, T* reals, i64* wholes) {
  const i64 i = global_idx().x;
  reals[3 * i] = cast<T>(whole[i]);
  reals[3 * i + 1] = cast<T>(static_cast<u64>(whole[i]));
  reals[3 * i + 2] = cast<T>(static_cast<u32>(whole[i]));
  wholes[3 * i] = cast<i64>(real[i]);
  wholes[3 * i + 1] = saturate_cast<i32>(real[i]);
  wholes[3 * i + 2] = saturate_cast<u8>(real[i]);
}

TN_KERNEL void narrow_from_f64(const f64* values, f32* singles, f16* halves) {
  singles[global_idx().x] = cast<f32>(values[global_idx().x]);
  halves[global_idx().x] = cast<f16>(values[global_idx().x]);
}
