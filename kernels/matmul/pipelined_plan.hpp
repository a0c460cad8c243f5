/// \file
/// Chooses the pipelined matmul's atoms and tiles. It needs no device, only a description of one.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kernels/matmul/lines.hpp"
#include "kernels/matmul/pipelined.kernel.hpp"

namespace tenon::kernels::matmul {

struct Hardware {
  std::span<const tn_atom* const> atoms;
  std::int32_t compute_units;
};

/// One compiled form of the kernel.
struct PipelineVariant {
  const tn_atom* matrix;
  const tn_atom* copy;
  const tn_atom* cluster;  ///< Null for teams of one block.
  PipelineShape shape;

  std::int32_t rows() const { return shape.consumers * matrix->m; }
  std::int32_t columns() const { return matrix->n; }
  std::int32_t threads() const { return (shape.consumers + 1) * matrix->threads; }
  std::string kernel_name() const;
};

/// All that the hardware has for that type and those majors: none if it lacks the atoms.
std::vector<PipelineVariant> pipeline_variants(const Hardware& hardware, tn_dtype dtype, Major a,
                                               Major b);

/// Some of a problem's rows, as a launch of their own.
struct PipelinePart {
  std::int64_t first_row;
  Problem problem;
  PipelineVariant variant;
};

/// What should be fastest: the whole problem, or where its last wave would be mostly idle, the rows
/// that fill whole waves and then the rest. The hardware must have a variant for it.
std::vector<PipelinePart> plan_parts(const Hardware& hardware, const Problem& problem);

PipelineWork divide_work(const PipelineVariant& variant, const Problem& problem,
                         const ProblemLines& lines);

}  // namespace tenon::kernels::matmul
