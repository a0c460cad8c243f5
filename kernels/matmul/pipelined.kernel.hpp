/// \file
/// What the pipelined matmul's planner tells its kernel.
#pragma once

#include <tenon/structured/tiling.hpp>

namespace tenon::kernels::matmul {

/// Fixed when the kernel is compiled, as its atoms are.
struct PipelineShape {
  int32_t consumers;  ///< Groups of threads, each of which multiplies one atom's rows.
  int32_t depth;      ///< Of a stage, along K.
  Team team;
  Major a, b;
};

struct PipelineWork {
  TileGrid grid;
  int32_t steps;  ///< A block's stages for each tile.
  LoadPlan a, b;
};

}  // namespace tenon::kernels::matmul
