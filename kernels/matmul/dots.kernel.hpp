/// \file
/// What the host and device sides of the matmul by dot products agree on.
#pragma once

#include <cstdint>

namespace tenon::kernels::dots_matmul {

/// How many lines of the large operand are read side by side.
constexpr int group_lines = 4;

/// The dense lines of an operand: rows of `a`, or columns of `b`. Strides are in elements.
struct Lines {
  std::int64_t count;
  std::int64_t batch_stride, stride;
  std::int64_t result_stride;  ///< From one line's results to the next's.
};

struct Job {
  std::int64_t batch, k;
  Lines many, few;
  std::int64_t result_batch_stride;
  std::int64_t task_lines;  ///< Of `many`.
};

}  // namespace tenon::kernels::dots_matmul
