/// \file
/// Finds what C++ allows and a device does not. Each check throws a `Refusal`, whose place is known
/// if the module has line tables.
#pragma once

#include "core/protocol/target.hpp"

namespace llvm {
class Function;
}

namespace tenon::compiler {

/// Whether `function` calls through a pointer, or calls a function that has a body.
bool has_calls_to_inline(const llvm::Function& function);
/// Refuses those calls.
void check_inlined(const llvm::Function& function);

/// Refuses variables that would outlive a launch. Run it before the optimiser, which would take one
/// that this kernel only reads for a constant.
void check_globals(const llvm::Function& entry);

/// Refuses undefined functions, and operations that the target lacks. Run it once dead code is
/// gone.
void check_operations(const llvm::Function& entry, const protocol::Target& target);

}  // namespace tenon::compiler
