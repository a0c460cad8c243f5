/// \file
/// Finds where the threads of a block can differ.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include "core/compiler/lowering/cut_kernel.hpp"

namespace tenon::lowering {

struct Divergence {
  /// The values that may differ between two threads waiting at one barrier. The rest are uniform.
  llvm::DenseSet<const llvm::Value*> varying;
  /// Whether one thread may return while another goes on to a barrier.
  bool threads_leave_early = false;
};

/// Assumes nothing of the kernel's structure: threads may meet at a barrier from different
/// iterations of the loop around it, and loops may be irreducible.
Divergence analyse_divergence(const CutKernel& kernel);

}  // namespace tenon::lowering
