#include "core/compiler/transforms/atomics.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "core/compiler/transforms/symbols.hpp"

namespace tenon::compiler {
namespace {

using llvm::AtomicOrdering;

llvm::SyncScope::ID scope_of(llvm::Value& scope, const protocol::Target& target) {
  const std::size_t widest = target.sync_scopes.size() - 1;
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(&scope);
  const std::size_t index = constant != nullptr ? constant->getLimitedValue(widest) : widest;
  return scope.getContext().getOrInsertSyncScopeID(target.sync_scopes[index]);
}

AtomicOrdering ordering_of(const llvm::Value& order) {
  using llvm::AtomicOrderingCABI;
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(&order);
  if (constant == nullptr) return AtomicOrdering::SequentiallyConsistent;
  switch (static_cast<AtomicOrderingCABI>(constant->getSExtValue())) {
    case AtomicOrderingCABI::relaxed:
      return AtomicOrdering::Monotonic;
    case AtomicOrderingCABI::acquire:
      return AtomicOrdering::Acquire;
    case AtomicOrderingCABI::release:
      return AtomicOrdering::Release;
    case AtomicOrderingCABI::acq_rel:
      return AtomicOrdering::AcquireRelease;
    default:
      return AtomicOrdering::SequentiallyConsistent;
  }
}

void apply_scope(llvm::CallInst& marker, const protocol::Target& target) {
  const llvm::SyncScope::ID scope = scope_of(*marker.getArgOperand(1), target);
  for (llvm::User* user : marker.users()) {
    auto* operation = llvm::cast<llvm::Instruction>(user);
    if (operation->isAtomic()) llvm::setAtomicSyncScopeID(operation, scope);
  }
  marker.replaceAllUsesWith(marker.getArgOperand(0));
  marker.eraseFromParent();
}

void emit_fence(llvm::CallInst& marker, const protocol::Target& target) {
  const AtomicOrdering ordering = ordering_of(*marker.getArgOperand(0));
  if (ordering != AtomicOrdering::Monotonic) {
    llvm::IRBuilder<>{&marker}.CreateFence(ordering, scope_of(*marker.getArgOperand(1), target));
  }
  marker.eraseFromParent();
}

void move_ordering_to_fences(llvm::AtomicRMWInst& update) {
  const AtomicOrdering ordering = update.getOrdering();
  llvm::IRBuilder<> builder{&update};
  if (llvm::isReleaseOrStronger(ordering)) builder.CreateFence(ordering, update.getSyncScopeID());
  builder.SetInsertPoint(update.getNextNode());
  if (llvm::isAcquireOrStronger(ordering)) {
    builder.CreateFence(AtomicOrdering::Acquire, update.getSyncScopeID());
  }
  update.setOrdering(AtomicOrdering::Monotonic);
}

/// Replaces a relaxed update by a loop around compare-and-exchange.
void expand_to_exchange_loop(llvm::AtomicRMWInst& update) {
  llvm::BasicBlock* before = update.getParent();
  llvm::BasicBlock* loop = before->splitBasicBlock(&update);
  llvm::BasicBlock* after = loop->splitBasicBlock(update.getNextNode());
  llvm::IRBuilder<> builder{&update};
  llvm::Type* bits = builder.getIntNTy(update.getDataLayout().getTypeSizeInBits(update.getType()));

  // A guess of 0 costs what a load would: the first failure returns the value.
  llvm::PHINode* expected = builder.CreatePHI(bits, 2);
  llvm::Value* old = builder.CreateBitOrPointerCast(expected, update.getType());
  llvm::Value* desired =
      llvm::buildAtomicRMWValue(update.getOperation(), builder, old, update.getValOperand());
  llvm::Value* outcome = builder.CreateAtomicCmpXchg(
      update.getPointerOperand(), expected, builder.CreateBitOrPointerCast(desired, bits),
      update.getAlign(), AtomicOrdering::Monotonic, AtomicOrdering::Monotonic,
      update.getSyncScopeID());
  expected->addIncoming(llvm::Constant::getNullValue(bits), before);
  expected->addIncoming(builder.CreateExtractValue(outcome, 0), loop);
  loop->getTerminator()->eraseFromParent();
  builder.CreateCondBr(builder.CreateExtractValue(outcome, 1), after, loop);
  update.replaceAllUsesWith(old);
  update.eraseFromParent();
}

void dress_bare_updates(llvm::Function& entry, const protocol::Target& target) {
  const auto system = entry.getContext().getOrInsertSyncScopeID(target.sync_scopes.back());
  llvm::SmallVector<llvm::AtomicRMWInst*> updates;
  for (llvm::Instruction& instruction : llvm::instructions(entry)) {
    if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) updates.push_back(update);
  }
  for (llvm::AtomicRMWInst* update : updates) {
    move_ordering_to_fences(*update);
    if (update->getSyncScopeID() == system) expand_to_exchange_loop(*update);
  }
}

}  // namespace

void scope_atomics(llvm::Function& entry, const protocol::Target& target) {
  llvm::Module& module = *entry.getParent();
  for (llvm::CallInst* marker : calls_to(module, symbols::with_scope)) apply_scope(*marker, target);
  for (llvm::CallInst* marker : calls_to(module, symbols::fence)) emit_fence(*marker, target);
  if (target.bare_atomic_updates) dress_bare_updates(entry, target);
}

}  // namespace tenon::compiler
