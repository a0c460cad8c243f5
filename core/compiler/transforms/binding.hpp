/// \file
/// Gives the portable intrinsics their meaning on a target.
#pragma once

#include "core/protocol/target.hpp"

namespace llvm {
class Module;
}

namespace tenon::compiler {

/// Replaces the rows that name LLVM's intrinsics, and describes to the optimiser those that are
/// resolved later. The prelude has already defined the rows that name C++ functions.
void bind_intrinsics(llvm::Module& module, const protocol::Target& target);

/// Where one core runs the threads in turn, only the barrier cares which of them reach it together.
void drop_convergence_except_barriers(llvm::Module& module);

}  // namespace tenon::compiler
