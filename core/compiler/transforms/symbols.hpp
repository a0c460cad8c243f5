/// \file
/// The names by which the device library speaks to the compiler in the IR.
#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace tenon::compiler {

namespace symbols {

inline constexpr llvm::StringLiteral intrinsic_prefix = "tenon_intrinsic_";
inline constexpr llvm::StringLiteral launch_header = "tenon_launch_header";
inline constexpr llvm::StringLiteral with_scope = "tenon_with_scope";
inline constexpr llvm::StringLiteral fence = "tenon_fence";
inline constexpr llvm::StringLiteral dynamic_shared = "tenon_dynamic_shared";
inline constexpr llvm::StringLiteral shared_section = "tenon.shared";

}  // namespace symbols

/// Every call to the function of that name, if there is one.
inline llvm::SmallVector<llvm::CallInst*> calls_to(llvm::Module& module, llvm::StringRef name) {
  llvm::SmallVector<llvm::CallInst*> calls;
  llvm::Function* function = module.getFunction(name);
  if (function == nullptr) return calls;
  for (llvm::User* user : function->users()) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(user);
    if (call != nullptr && call->getCalledFunction() == function) calls.push_back(call);
  }
  return calls;
}

}  // namespace tenon::compiler
