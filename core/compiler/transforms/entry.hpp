/// \file
/// The entry that a plugin launches, and its one parameter: the argument block.
#pragma once

#include <string>
#include <string_view>

#include "core/compiler/signature.hpp"
#include "core/protocol/target.hpp"

namespace llvm {
class Function;
}

namespace tenon::compiler {

/// A symbol that a person can recognise in a profiler: `add_float_entry` for `add<float>`.
std::string entry_name(std::string_view kernel);

/// Replaces `thunk`, which has everything inlined, by the entry.
llvm::Function& make_entry(llvm::Function& thunk, const std::string& name,
                           const Signature& signature, const protocol::Target& target);

/// Tells LLVM that the pointers in the argument block, within structs too, point to global memory.
void mark_global_pointers(llvm::Function& entry, const protocol::Target& target);

bool reads_print_ring(const llvm::Function& entry);

}  // namespace tenon::compiler
