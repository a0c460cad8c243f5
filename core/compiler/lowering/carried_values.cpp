#include "core/compiler/lowering/carried_values.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/Function.h>

namespace tenon::lowering {
namespace {

/// The most instructions to repeat for one value. It is generous because the vectoriser sees that a
/// recomputed index is consecutive, and has to gather through a loaded one.
constexpr unsigned recomputation_limit = 48;

/// The regions at whose start `value` is live.
llvm::SmallVector<unsigned> regions_needing(const CutKernel& kernel,
                                            const llvm::Instruction& value) {
  llvm::SmallSetVector<const llvm::BasicBlock*, 16> live;
  const auto reach = [&](const llvm::BasicBlock* block) {
    if (block != value.getParent()) live.insert(block);
  };
  for (const llvm::Use& use : value.uses()) {
    const auto* user = llvm::cast<llvm::Instruction>(use.getUser());
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
    reach(phi ? phi->getIncomingBlock(use) : user->getParent());
  }
  llvm::SmallVector<unsigned> regions;
  for (unsigned visited = 0; visited < live.size();) {
    const llvm::BasicBlock* block = live[visited++];
    if (kernel.is_barrier(block)) regions.push_back(kernel.exits.at(block));
    for (const llvm::BasicBlock* previous : llvm::predecessors(block)) reach(previous);
  }
  return regions;
}

class Planner {
 public:
  Planner(const CutKernel& kernel, const Divergence& divergence)
      : kernel_{kernel},
        divergence_{divergence},
        carried_(kernel.regions.size()),
        seen_(kernel.regions.size()) {}

  CarriedValues run() && {
    // This order visits a pure instruction after its operands.
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal{kernel_.function}) {
      if (block == kernel_.prologue) continue;
      for (llvm::Instruction& instruction : *block) {
        if (const auto cost = recomputation_cost(instruction)) costs_[&instruction] = *cost;
        for (const unsigned region : regions_needing(kernel_, instruction)) {
          carry(instruction, region);
        }
      }
    }
    return std::move(carried_);
  }

 private:
  bool varies(const llvm::Value& value) const { return divergence_.varying.contains(&value); }

  /// The instruction behind an operand, unless every region has that operand anyway.
  llvm::Instruction* to_carry(llvm::Value* operand) const {
    auto* instruction = llvm::dyn_cast<llvm::Instruction>(operand);
    return instruction && instruction->getParent() != kernel_.prologue ? instruction : nullptr;
  }

  std::optional<unsigned> recomputation_cost(llvm::Instruction& instruction) const {
    if (!kernel_.is_pure(instruction)) return {};
    // Uniform work leaves the loop over threads. Of the rest, only index arithmetic beats a load.
    const bool divides =
        instruction.isIntDivRem() && !llvm::isa<llvm::Constant>(instruction.getOperand(1));
    if (varies(instruction) && (divides || !instruction.getType()->isIntOrPtrTy())) return {};

    unsigned cost = 1;
    for (llvm::Value* operand : instruction.operands()) {
      const llvm::Instruction* source = to_carry(operand);
      if (!source) continue;
      if (varies(*source) && !costs_.contains(source)) return {};
      cost += varies(*source) == varies(instruction) ? costs_.lookup(source) : 0;
    }
    if (cost > recomputation_limit) return {};
    return cost;
  }

  /// An operand dominates its user, so while the user is live the operand cannot have been defined
  /// again: its latest value is the one to recompute from.
  void carry(llvm::Instruction& value, unsigned region) {
    if (!seen_[region].insert(&value).second) return;
    if (!costs_.contains(&value)) {
      carried_[region].push_back({&value, varies(value) ? Carry::per_thread : Carry::per_block});
      return;
    }
    for (llvm::Value* operand : value.operands()) {
      if (llvm::Instruction* source = to_carry(operand)) carry(*source, region);
    }
    carried_[region].push_back({&value, Carry::recomputed});
  }

  const CutKernel& kernel_;
  const Divergence& divergence_;
  llvm::DenseMap<const llvm::Instruction*, unsigned> costs_;  ///< Of those worth recomputing.
  CarriedValues carried_;
  std::vector<llvm::DenseSet<const llvm::Instruction*>> seen_;
};

}  // namespace

CarriedValues find_carried_values(const CutKernel& kernel, const Divergence& divergence) {
  return kernel.has_barriers() ? Planner{kernel, divergence}.run() : CarriedValues(1);
}

}  // namespace tenon::lowering
