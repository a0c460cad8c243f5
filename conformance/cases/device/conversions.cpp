// Kernels for the cases on narrow floats.
#include <tenon/device.hpp>

using namespace tenon;

/// A block takes 64 values and 64 codes. Each result is given twice: one number at a time, which
/// uses one half of an instruction that packs a pair, and then as vectors.
template <typename T>
TN_KERNEL TN_LAUNCH_BOUNDS(1) void convert(const f32* values, const T* codes, T* encoded,
                                           f32* decoded) {
  constexpr i32 lanes = simd_width<f32>;
  const i64 part = i64{grid_dim().x} * 64;
  const i64 start = i64{block_idx().x} * 64;
#pragma clang loop vectorize(disable) unroll(disable)
  for (i64 i = start; i < start + 64; ++i) {
    encoded[i] = cast<T>(values[i]);
    encoded[i + part] = saturate_cast<T>(values[i]);
    decoded[i] = cast<f32>(codes[i]);
  }
#pragma clang loop unroll(disable)
  for (i64 i = start; i < start + 64; i += lanes) {
    const auto vector = Simd<f32, lanes>::load(values + i);
    cast<T>(vector).store(encoded + i + 2 * part);
    saturate_cast<T>(vector).store(encoded + i + 3 * part);
    cast<f32>(Simd<T, lanes>::load(codes + i)).store(decoded + i + part);
  }
}
