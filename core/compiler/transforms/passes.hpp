/// \file
/// LLVM's own passes, in the groups that the compiler runs between its steps.
#pragma once

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace tenon::compiler {

/// Deletes whatever no external symbol reaches.
void remove_unreachable(llvm::Module& module);
/// Inlines every call that can be, and folds what that makes constant. It knows no target.
void inline_everything(llvm::Module& module);
/// Simplifies each function, loops included, and leaves globals as they are.
void simplify_functions(llvm::Module& module, llvm::TargetMachine* machine);
/// The two halves of `-O3`. The second vectorises.
void simplify_module(llvm::Module& module, llvm::TargetMachine* machine);
void optimize_module(llvm::Module& module, llvm::TargetMachine* machine);

}  // namespace tenon::compiler
