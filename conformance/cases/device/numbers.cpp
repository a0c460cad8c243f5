// Kernels for the cases on arithmetic.
#include <tenon/device.hpp>

#include "programs.hpp"

using namespace tenon;
using namespace tenon::conformance;

template <typename T>
TN_KERNEL void compute_integers(const T* a, const T* b, T* results) {
  const i64 i = global_idx().x;
  integer_operations(a[i], b[i], results + i * integer_operation_count);
}

template <typename T>
TN_KERNEL void compute_floats(const T* a, const T* b, const i32* whole, T* results) {
  const i64 i = global_idx().x;
  float_operations(a[i], b[i], whole[i], results + i * (float_operation_count + 1));
  results[i * (float_operation_count + 1) + float_operation_count] = sqrt(a[i]);
}

/// `sums` gets, for each block, the sum of the products that it stored.
TN_KERNEL TN_LAUNCH_BOUNDS(1) void multiply_vectors(const f32* a, const f32* b, f32* out, f32* sums,
                                                    i32 count) {
  using Vector = Simd<f32>;
  constexpr i32 lanes = simd_width<f32>;
  const i32 end = (block_idx().x + 1) * count;
  Vector sum{};
  i32 i = block_idx().x * count;
  for (; i + lanes <= end; i += lanes) {
    (Vector::load(a + i) * Vector::load(b + i)).store(out + i);
    sum = fma(Vector::load(a + i), Vector::load(b + i), sum);
  }
  const auto rest = first_lanes<lanes>(end - i);
  const Vector product = Vector::load(a + i, rest, Vector{}) * Vector::load(b + i, rest, Vector{});
  product.store(out + i, rest);
  sums[block_idx().x] = (sum + product).sum();
}

/// Each function has its own part of `x` and of `y`, with an element for each thread.
TN_KERNEL void approximate(const f32* x, f32* y) {
  const i64 i = global_idx().x;
  const i64 part = i64{grid_dim().x} * block_dim().x;
  y[i] = fast::exp2(x[i]);
  y[i + part] = fast::log2(x[i + part]);
  y[i + 2 * part] = fast::sin(x[i + 2 * part]);
  y[i + 3 * part] = fast::cos(x[i + 3 * part]);
  y[i + 4 * part] = fast::tanh(x[i + 4 * part]);
  y[i + 5 * part] = fast::rsqrt(x[i + 5 * part]);
  y[i + 6 * part] = fast::reciprocal(x[i + 6 * part]);
}
