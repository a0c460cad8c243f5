/// \file
/// What the host and the kernel that repacks an operand agree on.
#pragma once

#include <cstdint>

namespace tenon::kernels::matmul {

/// A batch of matrices, each `count` lines of `length` elements. Strides are in elements.
struct Lines {
  std::int64_t length, count, batch;
  std::int64_t step, line_stride, batch_stride;
};

/// A warp copies this many elements for each of its lanes at a time.
inline constexpr int repack_lane_elements = 16;
inline constexpr int repack_threads = 128;

}  // namespace tenon::kernels::matmul
