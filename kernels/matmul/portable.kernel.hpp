/// \file
/// What the portable matmul's host and device sides agree on.
#pragma once

#include <cstdint>

namespace tenon::kernels::portable_matmul {

// A block is 128 threads, and its tiles stay under 16 KiB: the least that a device may offer.
constexpr int thread_rows = 16;
constexpr int thread_columns = 8;
constexpr int threads = thread_rows * thread_columns;
/// How much of `k` a block holds in shared memory at a time.
constexpr int depth = 16;

/// In elements. A line is a row of `a` or of `c`, or a column of `b`.
struct Strides {
  std::int64_t batch, line, along_line;
};

struct Sizes {
  std::int64_t batch, m, n, k;
  Strides a, b, c;
};

}  // namespace tenon::kernels::portable_matmul
