/// \file
/// What matmul's candidates solve: `c[i] = a[i] * b[i]` for each `i` below `batch`.
///
/// The operation has checked every argument, and has done away with vectors and broadcasting. Where
/// a call's batch axes do not merge into one, it calls the runner once for each index of the rest.
#pragma once

#include <cstdint>
#include <functional>

#include "kernels/registry/candidate.hpp"

namespace tenon::kernels::matmul {

/// Element (row, column) of matrix `i` lies `i * batch_stride + row * row_stride +
/// column * column_stride` elements from the operand's address.
///
/// A stride may be negative, and an input's may be 0. That of an axis of extent 1 is free, and is
/// set to what a dense matrix would have. `batch_stride` is 0 if `batch` is 1.
struct Operand {
  std::int64_t batch_stride, row_stride, column_stride;
  /// A power of two, from the element's size to 16, that divides every matrix's address in bytes.
  std::uint32_t alignment;
};

/// The device address of element (0, 0) of each operand's first matrix.
struct Addresses {
  std::uint64_t a, b, c;
};

struct Problem {
  using Runner = std::function<void(const Stream&, const Addresses&)>;

  tn_dtype dtype;  ///< Of all three operands. f16 and bf16 accumulate in f32.
  /// All at least 1 (`portable` alone is also given a `k` of 0). Any may exceed a grid's limit.
  std::int64_t batch, m, n, k;
  Operand a;  ///< m x k.
  Operand b;  ///< k x n.
  /// m x n, clear of `a` and `b`, and holding anything at first. A column-major result is posed as
  /// the transposed product, so if either stride is 1, `column_stride` is.
  Operand c;
};

// Each is defined in the file of its name, and listed in matmul.cpp.
extern const Candidate<Problem> dots;
extern const Candidate<Problem> packed;
extern const Candidate<Problem> pipelined;
extern const Candidate<Problem> portable;

}  // namespace tenon::kernels::matmul
