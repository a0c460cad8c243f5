/// \file
/// From the front end's module to one kernel's code.
#pragma once

#include <span>
#include <string>

#include "core/compiler/backend/codegen_module.hpp"
#include "core/compiler/signature.hpp"
#include "core/protocol/target.hpp"

namespace llvm {
class Module;
}

namespace tenon::compiler {

/// The work that kernels share. It leaves their thunks, with everything inlined.
void flatten(llvm::Module& module, std::span<const Signature> signatures,
             const protocol::Target& target);

/// All that is known of a kernel before its body is looked at.
protocol::CompiledKernel describe_kernel(const std::string& name, const Signature& signature,
                                         const protocol::Target& target);

/// Finishes one kernel of a flattened module, which it uses up. The module may be lazily loaded.
/// For a binary that is a shared library, the code is the object to link. Throws `Refusal`.
protocol::CompiledKernel finish_kernel(llvm::Module& module, const std::string& name,
                                       const Signature& signature, const protocol::Target& target,
                                       CodegenModule& codegen, tn_emit emit);

}  // namespace tenon::compiler
