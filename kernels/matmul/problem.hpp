/// \file
/// What every operation of linear algebra comes down to, and what its candidates solve:
/// `c[i] = fusion(a[i] * b[i])` for each `i` below `batch`.
///
/// The operation has checked every argument, and has done away with vectors and broadcasting. Where
/// a call's batch axes do not merge into one, it calls the runner once for each index of the rest.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "kernels/matmul/arguments.kernel.hpp"
#include "kernels/registry/candidate.hpp"

namespace tenon::kernels::matmul {

/// Element (row, column) of matrix `i` lies `i * batch_stride + row * row_stride +
/// column * column_stride` elements from the operand's address.
///
/// A stride may be negative, and an input's may be 0. In `a`, `b` and `c`, that of an axis of
/// extent 1 is set to what a dense matrix would have. `batch_stride` is 0 if the call has one
/// matrix.
struct Operand {
  std::int64_t batch_stride, row_stride, column_stride;
  /// A power of two, from the element's size to 16, that divides every matrix's address in bytes.
  std::uint32_t alignment;
};

/// An m x n tensor that a fusion reads. It may be `c` itself, element for element.
struct FusedInput {
  std::string name;
  tn_dtype dtype;
  Operand operand;
};

/// What becomes of each sum before it is rounded.
struct Fusion {
  /// C++, of `sum`, `alpha`, `beta` and the inputs' names, which all have the type of the sum.
  std::string expression = "sum";
  std::vector<FusedInput> inputs;
  std::uint64_t alpha = 0, beta = 0;  ///< As `Results` holds them.
  /// Whether `b` has 2n columns. Those from n on give `sum`, and the first n give `gate`.
  bool gated = false;
  /// What makes `gate` of its own `sum`. It may use the same names.
  std::string gate_expression = "sum";

  bool is_plain() const { return expression == "sum"; }
};

/// `b` holds integer codes, and stands for `(code - zero point) * scale`.
struct Quantization {
  int bits = 0;  ///< 8, or 4 for two codes of a column in each byte. 0 if `b` holds plain numbers.
  std::int64_t group = 0;  ///< So many of a column's codes share a scale.
  /// (k / group) x n, of `a`'s type. The address of the zero points may be 0.
  Operand scales{}, zero_points{};
};

/// The device address of element (0, 0) of each operand's first matrix.
struct Addresses {
  std::uint64_t a, b, c;
  std::array<std::uint64_t, max_fused_inputs> inputs;
  std::uint64_t scales, zero_points;
  Groups groups;
};

struct Problem {
  using Runner = std::function<void(const Stream&, const Addresses&)>;

  tn_dtype dtype;  ///< Of `a`. Narrow floats accumulate in f32.
  /// All at least 1 (`portable` alone is also given a `k` of 0). Any may exceed a grid's limit.
  std::int64_t batch, m, n, k;
  Operand a;  ///< m x k.
  Operand b;  ///< k x n.
  Operand c;  ///< m x n, clear of `a` and `b`. Its rows are contiguous wherever that can be had.
  tn_dtype b_dtype = dtype;  ///< Differs only for quantized weights, and between two kinds of fp8.
  tn_dtype c_dtype = dtype;
  Fusion fusion;
  Quantization weights;
  /// Whether each matrix of `b` has only some rows of one `a` and one `c`: see `locate_rows`.
  bool grouped = false;
  bool fast_sums = false;  ///< Whether sums of fp8 may be kept in less than f32.
};

/// Whether it has fp8 or quantized weights, which most candidates see only as widened copies.
bool is_narrow(const Problem& problem);

Operand transposed(Operand operand);
/// The problem whose result is the transpose. Addresses must swap `a` and `b`.
Problem transposed(Problem problem);
/// False for what treats rows and columns differently: groups, gates and quantized weights.
bool can_transpose(const Problem& problem);

Placed place(const Operand& operand, std::uint64_t address);

/// Where a part of the result starts.
struct Corner {
  std::int64_t matrix = 0, row = 0, column = 0;
};

/// The addresses of the part of the problem that starts at `corner`.
Addresses advanced(const Problem& problem, Addresses at, Corner corner);

/// Lowers its alignments to what holds for parts that start at multiples of `rows` and `columns`.
Problem aligned_for_parts(Problem problem, std::int64_t rows, std::int64_t columns);

// Each is listed in solve.cpp.
extern const Candidate<Problem> axpys;
extern const Candidate<Problem> dots;
extern const Candidate<Problem> packed;
extern const Candidate<Problem> pipelined;
extern const Candidate<Problem> portable;
extern const Candidate<Problem> staged;
extern const Candidate<Problem> tensor_memory;

}  // namespace tenon::kernels::matmul
