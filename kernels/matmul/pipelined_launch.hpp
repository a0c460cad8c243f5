/// \file
/// Launches one variant of the pipelined matmul on operands that suit tensor maps.
#pragma once

#include "kernels/matmul/pipelined_plan.hpp"

namespace tenon::kernels::matmul {

struct PipelineLaunch {
  /// Loads the kernel. The operands lie as the `mapped` lines of `problem` do.
  PipelineLaunch(const CertifiedDevice& certified, const PipelineVariant& variant,
                 const Problem& problem);

  void operator()(const Stream& stream, const Addresses& addresses) const;

  Device device;
  Kernel kernel;
  PipelineWork work;
  LaunchShape shape;
  tn_tensor_map_info a, b, c;  ///< But for their addresses.
};

}  // namespace tenon::kernels::matmul
