/// \file
/// A strided array of three axes, as the host describes it to the algorithms' test kernels.
#pragma once

#include <stdint.h>

struct Geometry {
  int64_t offset;
  int64_t extents[3];
  int64_t strides[3];
};
