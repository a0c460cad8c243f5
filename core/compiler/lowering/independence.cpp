#include "core/compiler/lowering/independence.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GlobalVariable.h>

namespace tenon::lowering {
namespace {

/// A set of disjoint memories: global memory, each shared variable, and each private array.
using Memories = std::uint64_t;
constexpr Memories global_memory = 1;
constexpr Memories any_memory = ~Memories{0};

class MemoryNames {
 public:
  explicit MemoryNames(const CutKernel& kernel) : kernel_{kernel} {}

  Memories reached_by(const llvm::Value* pointer) {
    llvm::SmallVector<const llvm::Value*> objects;
    llvm::getUnderlyingObjects(pointer, objects);
    Memories memories = 0;
    for (const llvm::Value* object : objects) memories |= holding(*object);
    return memories;
  }

 private:
  Memories holding(const llvm::Value& object) {
    if (is_shared_variable(object) || llvm::isa<llvm::AllocaInst>(object)) {
      // Past 63 of them, several share a bit, which only makes the answer more cautious.
      return bits_.try_emplace(&object, Memories{2} << (bits_.size() % 63)).first->second;
    }
    if (llvm::isa<llvm::Argument, llvm::GlobalVariable>(object)) return 0;  // Never written.
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(&object);
    return load && kernel_.reads_arguments(*load) ? global_memory : any_memory;
  }

  const CutKernel& kernel_;
  llvm::DenseMap<const llvm::Value*, Memories> bits_;
};

bool touches_memory(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return instruction.mayReadOrWriteMemory() && !(call && call->onlyAccessesInaccessibleMemory());
}

}  // namespace

bool accesses_are_independent(const CutKernel& kernel, const ScratchLayout& layout,
                              const Region& region) {
  if (!layout.stack_arrays.empty()) return false;  // Threads share them.

  MemoryNames names{kernel};
  llvm::DenseMap<const llvm::BasicBlock*, Memories> written_before;
  llvm::SmallVector<const llvm::BasicBlock*> pending{llvm::reverse(region.blocks)};
  while (!pending.empty()) {
    const llvm::BasicBlock* block = pending.pop_back_val();
    Memories written = written_before.lookup(block);
    for (const llvm::Instruction& instruction : *block) {
      if (!touches_memory(instruction)) continue;
      const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&instruction);
      if (!pointer || instruction.isAtomic() || instruction.isVolatile()) return false;
      const Memories reached = names.reached_by(pointer);
      if ((reached & written) != 0) return false;
      if (llvm::isa<llvm::StoreInst>(instruction)) written |= reached;
    }
    for (const llvm::BasicBlock* next : llvm::successors(block)) {
      if (kernel.ends_region(next) || (written & ~written_before[next]) == 0) continue;
      written_before[next] |= written;
      pending.push_back(next);
    }
  }
  return true;
}

}  // namespace tenon::lowering
