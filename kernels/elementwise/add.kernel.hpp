/// \file
/// What add's host and device sides agree on.
#pragma once

#include <cstdint>

namespace tenon::kernels::portable_add {

constexpr int max_rank = 6;

/// A kernel reads the first `rank` of each list. Strides count elements.
struct Walk {
  std::int64_t extents[max_rank];
  std::int64_t input_strides[max_rank], other_strides[max_rank], out_strides[max_rank];
};

}  // namespace tenon::kernels::portable_add
