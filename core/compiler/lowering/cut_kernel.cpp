#include "core/compiler/lowering/cut_kernel.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

#include <tenon/error.hpp>

namespace tenon::lowering {
namespace {

/// The kernel's calls to the intrinsic of that row, in program order.
std::vector<llvm::CallInst*> calls_to(llvm::Function& kernel, const std::string& row) {
  std::vector<llvm::CallInst*> calls;
  const llvm::Function* callee = kernel.getParent()->getFunction("tenon_intrinsic_" + row);
  if (!callee) return calls;
  require_inlined(*callee, kernel, row);
  for (llvm::BasicBlock& block : kernel) {
    for (llvm::Instruction& instruction : block) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (call && call->getCalledOperand() == callee) calls.push_back(call);
    }
  }
  return calls;
}

/// Splits off a first block that holds the private arrays and nothing else.
llvm::BasicBlock* make_prologue(llvm::Function& kernel) {
  llvm::BasicBlock& prologue = kernel.getEntryBlock();
  prologue.splitBasicBlock(prologue.begin(), "start");
  for (llvm::BasicBlock& block : llvm::drop_begin(kernel)) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(block)) {
      auto* array = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
      if (!array) continue;
      if (!llvm::isa<llvm::ConstantInt>(array->getArraySize())) {
        refuse("give every private array a size that is known at compile time");
      }
      array->moveBefore(prologue.getTerminator()->getIterator());
    }
  }
  return &prologue;
}

/// Leaves one call to `row`, in the prologue.
llvm::CallInst* hoist_index(const CutKernel& kernel, const std::string& row) {
  const auto calls = calls_to(*kernel.function, row);
  if (calls.empty()) return nullptr;
  calls.front()->moveBefore(kernel.prologue->getTerminator()->getIterator());
  for (llvm::CallInst* call : llvm::drop_begin(calls)) {
    call->replaceAllUsesWith(calls.front());
    call->eraseFromParent();
  }
  return calls.front();
}

bool is_trap(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call && (call->getIntrinsicID() == llvm::Intrinsic::trap ||
                  call->getCalledOperand()->getName() == "tenon_intrinsic_trap");
}

/// Makes each trap the last thing that its block does.
void end_blocks_at_traps(llvm::Function& kernel) {
  if (const auto* trap = kernel.getParent()->getFunction("tenon_intrinsic_trap")) {
    require_inlined(*trap, kernel, "trap or assert");
  }
  for (llvm::BasicBlock& block : kernel) {
    const auto trap = llvm::find_if(block, is_trap);
    if (trap != block.end()) llvm::changeToUnreachable(trap->getNextNode());
  }
  llvm::removeUnreachableBlocks(kernel);
}

/// Sends every return to one block, and every trap to another.
void merge_endings(CutKernel& kernel) {
  llvm::LLVMContext& context = kernel.function->getContext();
  auto* finish = llvm::BasicBlock::Create(context, "return");
  kernel.trap = llvm::BasicBlock::Create(context, "trap");
  kernel.exits[finish] = returned;
  for (llvm::BasicBlock& block : *kernel.function) {
    const auto trap = llvm::find_if(block, is_trap);
    const bool traps = trap != block.end();
    if (!traps && !llvm::isa<llvm::ReturnInst>(block.getTerminator())) continue;
    if (traps) trap->eraseFromParent();
    block.getTerminator()->eraseFromParent();
    llvm::BranchInst::Create(traps ? kernel.trap : finish, &block);
  }
  for (llvm::BasicBlock* ending : {finish, kernel.trap}) {
    ending->insertInto(kernel.function);
    llvm::ReturnInst::Create(context, ending);
  }
}

Region collect_region(const CutKernel& kernel, llvm::BasicBlock* start) {
  Region region;
  region.blocks.insert(start);
  for (unsigned i = 0; i < region.blocks.size(); ++i) {
    for (llvm::BasicBlock* next : llvm::successors(region.blocks[i])) {
      if (!kernel.ends_region(next)) {
        region.blocks.insert(next);
      } else if (next != kernel.trap) {
        region.continuations.insert(kernel.exits.at(next));
      }
    }
  }
  return region;
}

/// Scopes from `__restrict` speak of one thread's accesses, and say nothing across a barrier.
void drop_alias_scopes(llvm::Function& kernel) {
  for (llvm::BasicBlock& block : kernel) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(block)) {
      instruction.setMetadata(llvm::LLVMContext::MD_alias_scope, nullptr);
      instruction.setMetadata(llvm::LLVMContext::MD_noalias, nullptr);
      if (llvm::isa<llvm::NoAliasScopeDeclInst>(instruction)) instruction.eraseFromParent();
    }
  }
}

}  // namespace

bool CutKernel::reads_arguments(const llvm::LoadInst& load) const {
  return load.isSimple() &&
         llvm::getUnderlyingObject(load.getPointerOperand()) == function->getArg(0);
}

bool CutKernel::is_pure(const llvm::Instruction& instruction) const {
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
    return reads_arguments(*load);
  }
  return !llvm::isa<llvm::PHINode, llvm::AllocaInst>(instruction) &&
         !instruction.mayReadOrWriteMemory() && !instruction.mayHaveSideEffects();
}

CutKernel cut_at_barriers(llvm::Function& function, bool one_thread) {
  CutKernel kernel{.function = &function};
  end_blocks_at_traps(function);
  kernel.prologue = make_prologue(function);
  merge_endings(kernel);
  for (unsigned axis = 0; axis < 3; ++axis) {
    kernel.thread_idx[axis] = hoist_index(kernel, std::string{"thread_idx_"} + "xyz"[axis]);
    kernel.block_idx[axis] = hoist_index(kernel, std::string{"block_idx_"} + "xyz"[axis]);
  }

  std::vector<llvm::BasicBlock*> starts{kernel.prologue->getSingleSuccessor()};
  for (llvm::CallInst* call : calls_to(function, "barrier")) {
    if (!one_thread) {
      llvm::BasicBlock* barrier = call->getParent()->splitBasicBlock(call, "barrier");
      kernel.exits[barrier] = starts.size();
      starts.push_back(barrier->splitBasicBlock(call->getNextNode(), "resume"));
    }
    call->eraseFromParent();
  }
  for (llvm::BasicBlock* start : starts) kernel.regions.push_back(collect_region(kernel, start));
  if (kernel.has_barriers()) drop_alias_scopes(function);
  return kernel;
}

void refuse(const std::string& message) { throw Error{TN_ERROR_COMPILATION, "error: " + message}; }

void require_inlined(const llvm::Value& value, const llvm::Function& kernel,
                     const std::string& what) {
  for (const llvm::User* user : value.users()) {
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(user);
    if (!instruction) refuse("do not keep the address of " + what + " in a global variable");
    if (instruction->getFunction() != &kernel) {
      refuse("move " + what + " out of " + llvm::demangle(instruction->getFunction()->getName()) +
             ": on this target it cannot be in a function that is recursive or called indirectly");
    }
  }
}

}  // namespace tenon::lowering
