/// \file
/// Turns the scopes of <tenon/device/atomic.hpp> into LLVM's.
#pragma once

#include "core/protocol/target.hpp"

namespace llvm {
class Function;
}

namespace tenon::compiler {

/// `entry` has everything inlined. A scope or an order that is not constant becomes the strongest.
void scope_atomics(llvm::Function& entry, const protocol::Target& target);

}  // namespace tenon::compiler
