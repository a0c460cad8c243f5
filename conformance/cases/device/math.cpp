// The kernel for the cases on math functions.
#include <tenon/device.hpp>

#include "math_functions.hpp"

using namespace tenon;
using tenon::conformance::MathFunction;

/// A block has one thread, so that no compiler spends its time vectorising all these functions.
template <typename T>
TN_KERNEL TN_LAUNCH_BOUNDS(1) void evaluate(i32 function, const T* operands, T* results, i32 each) {
#pragma clang loop vectorize(disable) unroll(disable)
  for (i32 i = block_idx().x * each; i < (block_idx().x + 1) * each; ++i) {
    const T x = operands[3 * i];
    const T y = operands[3 * i + 1];
    const T z = operands[3 * i + 2];
    switch (static_cast<MathFunction>(function)) {
#define TN_EVALUATE(name, expression, ...) \
  case MathFunction::name:                 \
    results[i] = cast<T>(expression);      \
    break;
      TN_MATH_FUNCTIONS(TN_EVALUATE)
#undef TN_EVALUATE
    }
  }
}
