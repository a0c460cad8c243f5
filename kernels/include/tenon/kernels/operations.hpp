/// \file
/// A function for each operation. Each plans and queues one call; docs/operations.md has the rules.
#pragma once

#include <tenon/kernels/plan.hpp>

namespace tenon {

// Generated from the registry by kernels/generate.py.

/// The sum `input + alpha * other`, element by element.
inline void add(const Stream& stream, const TensorView& input, const TensorView& other,
                const TensorView& out, const Value& alpha = 1) {
  run(stream, {"add", {input, other}, {out}, {{"alpha", alpha}}});
}

/// The matrix product of `input` and `other`.
inline void matmul(const Stream& stream, const TensorView& input, const TensorView& other,
                   const TensorView& out) {
  run(stream, {"matmul", {input, other}, {out}, {}});
}

// End of the generated part.

}  // namespace tenon
