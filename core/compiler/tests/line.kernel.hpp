/// \file
/// Types that the host and embedded.kernel.cpp share.
#pragma once

namespace geometry {

enum class Side : short { above = 1, below = -1 };

struct Line {
  float slope, intercept;
};

}  // namespace geometry
