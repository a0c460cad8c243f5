#include <tenon/device.hpp>

#include "line.kernel.hpp"

#ifndef OFFSET
#define OFFSET 0
#endif

using namespace tenon;
using namespace geometry;

template <typename T>
TN_KERNEL void axpy(f32 a, const T* x, T* y, i64 count) {
  const i64 i = global_idx().x;
  if (i < count) y[i] = cast<T>(a * cast<f32>(x[i]) + cast<f32>(y[i]));
}

TN_KERNEL void evaluate(const Line& line, Side side, f32* x) {
  *x = line.slope * *x + line.intercept + static_cast<f32>(static_cast<i32>(side) * OFFSET);
}
