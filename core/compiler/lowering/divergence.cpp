#include "core/compiler/lowering/divergence.hpp"

#include <llvm/ADT/SmallBitVector.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Function.h>

namespace tenon::lowering {
namespace {

using Blocks = llvm::SmallSetVector<const llvm::BasicBlock*, 16>;
/// A set of continuations.
using Exits = llvm::SmallBitVector;

class Analysis {
 public:
  explicit Analysis(const CutKernel& kernel) : kernel_{kernel}, joins_{*kernel.function} {
    find_reachable_exits();
  }

  Divergence run() && {
    for (const llvm::BasicBlock& block : *kernel_.function) {
      for (const llvm::Instruction& instruction : block) {
        if (is_source(instruction)) mark(instruction);
      }
    }
    while (!pending_.empty()) {
      const llvm::Instruction* instruction = pending_.pop_back_val();
      if (instruction->isTerminator()) follow_branch(*instruction->getParent());
      for (const llvm::User* user : instruction->users()) {
        mark(*llvm::cast<llvm::Instruction>(user));
      }
    }
    return std::move(result_);
  }

 private:
  /// Whether it can vary though its operands do not.
  bool is_source(const llvm::Instruction& instruction) const {
    if (llvm::is_contained(kernel_.block_idx, &instruction)) return false;
    if (instruction.getParent() == kernel_.prologue) return !instruction.isTerminator();
    return !llvm::isa<llvm::PHINode>(instruction) && !instruction.getType()->isVoidTy() &&
           !kernel_.is_pure(instruction);
  }

  void mark(const llvm::Instruction& instruction) {
    if (result_.varying.insert(&instruction).second) pending_.push_back(&instruction);
  }

  void find_reachable_exits() {
    for (const llvm::BasicBlock& block : *kernel_.function) {
      exits_[&block].resize(kernel_.regions.size());
    }
    for (const auto& [exit, continuation] : kernel_.exits) {
      Blocks before;
      before.insert(exit);
      for (unsigned i = 0; i < before.size(); ++i) {
        exits_[before[i]].set(continuation);
        for (const llvm::BasicBlock* previous : llvm::predecessors(before[i])) {
          if (!kernel_.is_barrier(previous)) before.insert(previous);
        }
      }
    }
  }

  /// The blocks on the way from `branch` to any of `goals` in which threads may still be apart, up
  /// to and including `join`.
  Blocks walk(const llvm::BasicBlock& branch, const Exits& goals,
              const llvm::BasicBlock* join) const {
    Blocks apart;
    const auto step = [&](const llvm::BasicBlock* from) {
      for (const llvm::BasicBlock* next : llvm::successors(from)) {
        if (exits_.at(next).anyCommon(goals)) apart.insert(next);
      }
    };
    step(&branch);
    for (unsigned visited = 0; visited < apart.size();) {
      const llvm::BasicBlock* block = apart[visited++];
      if (block != join && !kernel_.ends_region(block)) step(block);
    }
    return apart;
  }

  /// Threads part at `branch`. They are together again at its post-dominator, unless a region can
  /// end first.
  Blocks blocks_apart(const llvm::BasicBlock& branch, const Exits& goals, bool& rejoin) const {
    const llvm::BasicBlock* join = joins_.getNode(&branch)->getIDom()->getBlock();
    const Blocks apart = walk(branch, goals, join);
    rejoin = llvm::none_of(apart, [&](const llvm::BasicBlock* block) {
      return block != join && kernel_.ends_region(block);
    });
    return rejoin ? apart : walk(branch, goals, nullptr);
  }

  void follow_branch(const llvm::BasicBlock& branch) {
    Exits any(kernel_.regions.size());
    Exits contested(kernel_.regions.size());  // Those that more than one successor reaches.
    unsigned ways_on = 0;
    for (const llvm::BasicBlock* next : Blocks{llvm::from_range, llvm::successors(&branch)}) {
      const Exits& exits = exits_.at(next);
      contested |= any & exits;
      any |= exits;
      ways_on += exits.any() ? 1 : 0;
    }

    bool rejoin = false;
    if (ways_on > 1 && any.test(returned) && any.count() > 1) {
      blocks_apart(branch, any, rejoin);
      result_.threads_leave_early |= !rejoin;
    }
    contested.reset(returned);
    for (const llvm::BasicBlock* block : blocks_apart(branch, contested, rejoin)) {
      for (const llvm::PHINode& phi : block->phis()) mark(phi);
    }
  }

  const CutKernel& kernel_;
  llvm::PostDominatorTree joins_;
  /// Where a thread in each block can end its region.
  llvm::DenseMap<const llvm::BasicBlock*, Exits> exits_;
  llvm::SmallVector<const llvm::Instruction*> pending_;
  Divergence result_;
};

}  // namespace

Divergence analyse_divergence(const CutKernel& kernel) {
  return kernel.has_barriers() ? Analysis{kernel}.run() : Divergence{};
}

}  // namespace tenon::lowering
