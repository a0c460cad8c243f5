/// \file
/// A matmul's operands as a copy engine sees them: lines along their most contiguous axis.
#pragma once

#include <cstdint>

#include <tenon/structured/tiling.hpp>

#include "kernels/matmul/problem.hpp"
#include "kernels/matmul/repack.kernel.hpp"

namespace tenon::kernels::matmul {

struct OperandLines {
  Lines given;  ///< Where the caller's elements are.
  /// What a tensor map describes: the same, or a padded dense copy if they do not suit one.
  Lines mapped;
  bool repacked;
  Major major;  ///< Of an input. The lines of `c` are its rows.
};

struct ProblemLines {
  OperandLines a, b, c;
};

ProblemLines lines_of(const Problem& problem);

}  // namespace tenon::kernels::matmul
