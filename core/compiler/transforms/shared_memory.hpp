/// \file
/// Shared variables, on a target whose hardware has an address space for them.
#pragma once

#include <cstdint>

#include "core/protocol/target.hpp"

namespace llvm {
class Module;
}

namespace tenon::compiler {

/// Moves the TN_SHARED variables, and dynamic shared memory, to the target's shared space.
void place_shared_memory(llvm::Module& module, const protocol::Target& target);

/// The size of the variables that were moved and are still in use, with the padding between them.
std::uint64_t static_shared_bytes(const llvm::Module& module, const protocol::Target& target);

}  // namespace tenon::compiler
