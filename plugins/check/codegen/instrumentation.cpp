#include "codegen/instrumentation.hpp"

#include <array>
#include <cstddef>

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "codegen/manifest.hpp"

namespace tenon::check {
namespace {

using llvm::dyn_cast;
using llvm::Instruction;
using llvm::isa;
using llvm::Value;

#define TN_NAME_SERVICE(name, ...) llvm::StringLiteral{#name},
constexpr std::array service_names{TN_CHECK_SERVICES(TN_NAME_SERVICE)};
#undef TN_NAME_SERVICE

/// No device asks for more, whatever the type says.
constexpr std::uint64_t widest_alignment = 16;

std::uint32_t effects_of(llvm::AtomicOrdering ordering) {
  if (ordering == llvm::AtomicOrdering::NotAtomic) return 0;
  return Site::atomic | (llvm::isAcquireOrStronger(ordering) ? Site::acquires : 0U) |
         (llvm::isReleaseOrStronger(ordering) ? Site::releases : 0U);
}

/// Gives the entry its second parameter.
llvm::Function& add_view_parameter(llvm::Function& old) {
  llvm::Type* pointer = old.getArg(0)->getType();
  auto* type = llvm::FunctionType::get(old.getReturnType(), {pointer, pointer}, false);
  auto* entry = llvm::Function::Create(type, old.getLinkage(), "", old.getParent());
  entry->copyAttributesFrom(&old);
  entry->addParamAttr(1, llvm::Attribute::NoAlias);
  entry->addParamAttr(1, llvm::Attribute::ReadOnly);
  entry->addDereferenceableParamAttr(1, sizeof(ThreadView));
  entry->takeName(&old);
  entry->splice(entry->begin(), &old);
  old.getArg(0)->replaceAllUsesWith(entry->getArg(0));
  old.eraseFromParent();
  return *entry;
}

class Instrumenter {
 public:
  Instrumenter(llvm::Module& module, const tn_codegen_job& job)
      : module_{module},
        job_{job},
        entry_{add_view_parameter(*module.getFunction(job.entry))},
        manifest_{module, job} {}

  bool run() {
    replace_view_calls();
    const llvm::SmallVector<Instruction*> original{
        llvm::make_pointer_range(llvm::instructions(entry_))};
    if (!list_globals()) {
      return refuse("take the address of a TN_SHARED variable in the kernel, not in a constant");
    }
    for (Instruction* instruction : original) visit(*instruction);
    if (last_site_ >> Site::index_bits != 0) return refuse("the kernel is too large to check");
    manifest_.write();
    job_.resources->shared_bytes = std::min<std::uint64_t>(manifest_.shared_bytes(), UINT32_MAX);

    // The manifest has the lines now. Unrolling would multiply the calls, and gain nothing.
    llvm::StripDebugInfo(module_);
    for (llvm::BasicBlock& block : entry_) {
      block.getTerminator()->setMetadata(llvm::LLVMContext::MD_loop, nullptr);
    }
    return true;
  }

 private:
  bool refuse(const char* message) const {
    job_.refuse(job_.context, message, nullptr, 0);
    return false;
  }

  void replace_view_calls() {
    llvm::Function* view = module_.getFunction("tenon_check_view");
    if (view == nullptr) return;
    for (llvm::User* call : llvm::make_early_inc_range(view->users())) {
      call->replaceAllUsesWith(entry_.getArg(1));
      llvm::cast<Instruction>(call)->eraseFromParent();
    }
  }

  /// The compiler has refused every mutable global that is not shared memory.
  bool list_globals() {
    const llvm::SmallVector<llvm::GlobalVariable*> globals{
        llvm::make_pointer_range(module_.globals())};
    for (llvm::GlobalVariable* global : globals) {
      if (global->isConstant()) {
        manifest_.add_constant(*global);
        continue;
      }
      llvm::convertUsersOfConstantsToInstructions({global});
      if (llvm::any_of(global->users(), llvm::IsaPred<llvm::Constant>)) return false;
      const std::uint32_t index = manifest_.add_variable(*global);
      global->replaceAllUsesWith(load_from_view(offsetof(ThreadView, variables), index));
      global->eraseFromParent();
    }
    return true;
  }

  /// Loads a pointer of the view's, or an element of the array that it points to, on entry.
  Value* load_from_view(std::size_t offset, std::optional<std::size_t> element = std::nullopt) {
    llvm::IRBuilder<> builder{&*entry_.getEntryBlock().begin()};
    const auto load = [&](Value* base, std::size_t at) {
      llvm::LoadInst* pointer = builder.CreateLoad(
          builder.getPtrTy(), builder.CreateConstGEP1_64(builder.getInt8Ty(), base, at));
      pointer->setMetadata(llvm::LLVMContext::MD_invariant_load,
                           llvm::MDNode::get(module_.getContext(), {}));
      return pointer;
    };
    Value* field = load(entry_.getArg(1), offset);
    return element ? load(field, *element * sizeof(void*)) : field;
  }

  /// Puts the call in front of `at`, whose line the site gets.
  llvm::CallInst* call_service(Instruction& at, llvm::StringRef name,
                               llvm::SmallVector<Value*> arguments, const Site& site = {},
                               llvm::Type* result = nullptr) {
    const std::size_t index = llvm::find(service_names, name) - service_names.begin();
    Value*& service = services_.at(index);
    if (service == nullptr) service = load_from_view(offsetof(ThreadView, services), index);
    if (thread_ == nullptr) thread_ = load_from_view(offsetof(ThreadView, thread));

    llvm::IRBuilder<> builder{&at};
    last_site_ = manifest_.add_site(at, site);
    arguments.insert(arguments.begin(), {thread_, builder.getInt32(last_site_)});
    const auto types = llvm::map_to_vector(arguments, [](Value* one) { return one->getType(); });
    auto* type = llvm::FunctionType::get(result ? result : builder.getVoidTy(), types, false);
    llvm::CallInst* call = builder.CreateCall(type, service, arguments);
    call->setDoesNotThrow();
    return call;
  }

  void visit(Instruction& instruction) {
    constexpr std::uint32_t updates = Site::reads | Site::writes;
    if (auto* load = dyn_cast<llvm::LoadInst>(&instruction)) {
      watch(*load, load->getType(), Site::reads | effects_of(load->getOrdering()));
    } else if (auto* store = dyn_cast<llvm::StoreInst>(&instruction)) {
      watch(*store, store->getAccessType(), Site::writes | effects_of(store->getOrdering()));
    } else if (auto* update = dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
      watch(*update, update->getType(), updates | effects_of(update->getOrdering()));
    } else if (auto* swap = dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
      watch(*swap, swap->getAccessType(), updates | effects_of(swap->getMergedOrdering()));
    } else if (auto* fence = dyn_cast<llvm::FenceInst>(&instruction)) {
      call_service(*fence, "fence", {}, {.effects = effects_of(fence->getOrdering())});
    } else if (auto* range = dyn_cast<llvm::MemIntrinsic>(&instruction)) {
      watch_range(*range);
    } else if (auto* call = dyn_cast<llvm::CallInst>(&instruction)) {
      redirect(*call);
    } else if (auto* array = dyn_cast<llvm::AllocaInst>(&instruction)) {
      manifest_.add_private(*array);
    } else if (instruction.isIntDivRem()) {
      guard_division(instruction);
    }
  }

  /// False where the address can only be in the thread's own memory, a constant or an argument.
  static bool needs_watching(const Value* address) {
    llvm::SmallVector<const Value*> objects;
    llvm::getUnderlyingObjects(address, objects, nullptr, /*MaxLookup=*/0);
    return !llvm::all_of(objects,
                         llvm::IsaPred<llvm::AllocaInst, llvm::GlobalVariable, llvm::Argument>);
  }

  template <typename Access>
  void watch(Access& access, llvm::Type* type, std::uint32_t effects) {
    Value* address = access.getPointerOperand();
    if (!needs_watching(address)) return;
    const std::uint32_t bytes = module_.getDataLayout().getTypeStoreSize(type);
    // The code must not rely on more than is checked.
    access.setAlignment(std::min(access.getAlign(), llvm::Align{widest_alignment}));
    // Clang moves a small struct as one integer, padding and all.
    const bool may_be_padded = type->isIntegerTy() || type->isAggregateType();
    const bool may_be_padding = may_be_padded && is_inner_piece(address) && is_only_moved(access);
    const std::uint32_t needed_bytes = may_be_padded ? 1 : bytes;
    report(access, address, llvm::IRBuilder<>{&access}.getInt64(bytes),
           {.effects = effects,
            .alignment = static_cast<std::uint32_t>(access.getAlign().value()),
            .needed_bytes = may_be_padding ? 0 : needed_bytes});
  }

  void watch_range(llvm::MemIntrinsic& range) {
    llvm::IRBuilder<> builder{&range};
    Value* length = builder.CreateZExt(range.getLength(), builder.getInt64Ty());
    const auto watch_side = [&](Value* address, llvm::MaybeAlign claimed, std::uint32_t effects) {
      if (!needs_watching(address)) return claimed.valueOrOne();
      const llvm::Align alignment = std::min(claimed.valueOrOne(), llvm::Align{widest_alignment});
      report(range, address, length,
             {.effects = effects,
              .alignment = static_cast<std::uint32_t>(alignment.value()),
              .needed_bytes = is_inner_piece(address) ? 0U : 1U});
      return alignment;
    };
    if (auto* copy = dyn_cast<llvm::MemTransferInst>(&range)) {
      copy->setSourceAlignment(
          watch_side(copy->getRawSource(), copy->getSourceAlign(), Site::reads));
    }
    range.setDestAlignment(watch_side(range.getRawDest(), range.getDestAlign(), Site::writes));
  }

  /// LLVM cuts the copy of a struct into pieces at byte offsets, where the source names members and
  /// elements. Any piece but the first may be nothing but padding.
  static bool is_inner_piece(const Value* address) {
    const auto* offset = dyn_cast<llvm::GetElementPtrInst>(address);
    return offset != nullptr && offset->getSourceElementType()->isIntegerTy(8) &&
           offset->hasAllConstantIndices() && !offset->hasAllZeroIndices();
  }

  /// Whether nothing computes with it at once, as nothing does with padding.
  static bool is_only_moved(const Value& value) {
    return llvm::all_of(
        value.users(),
        llvm::IsaPred<llvm::StoreInst, llvm::PHINode, llvm::SelectInst, llvm::InsertValueInst>);
  }

  void report(Instruction& access, Value* address, Value* bytes, const Site& site) {
    if (access.isAtomic() || access.isVolatile()) {
      call_service(access, "synchronizing_access", {address, bytes}, site);
    } else {
      // No other thread runs during this call, so the kernel's values can stay where they are.
      call_service(access, "access", {address, bytes}, site)->setOnlyAccessesInaccessibleMemory();
    }
  }

  void redirect(llvm::CallInst& call) {
    llvm::StringRef name = call.getCalledOperand()->getName();
    if (call.getIntrinsicID() == llvm::Intrinsic::trap) {
      stop(call, Stop::trap);
    } else if (name.consume_front("tenon_check_") && llvm::is_contained(service_names, name)) {
      call.replaceAllUsesWith(
          call_service(call, name, llvm::SmallVector<Value*>{call.args()}, {}, call.getType()));
      call.eraseFromParent();
    }
  }

  /// For a quotient that does not exist, the host's processor would end the application.
  void guard_division(Instruction& division) {
    Value* divisor = division.getOperand(1);
    const auto* known = dyn_cast<llvm::ConstantInt>(divisor);
    if (known != nullptr && !known->isZero() && !known->isMinusOne()) return;
    llvm::IRBuilder<> builder{&division};
    llvm::Type* type = divisor->getType();
    Value* is_invalid = builder.CreateIsNull(divisor);
    if (division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem) {
      const auto least = llvm::APInt::getSignedMinValue(type->getScalarSizeInBits());
      Value* overflows = builder.CreateAnd(
          builder.CreateICmpEQ(division.getOperand(0), llvm::ConstantInt::get(type, least)),
          builder.CreateICmpEQ(divisor, llvm::Constant::getAllOnesValue(type)));
      is_invalid = builder.CreateOr(is_invalid, overflows);
    }
    if (type->isVectorTy()) is_invalid = builder.CreateOrReduce(is_invalid);
    stop(*llvm::SplitBlockAndInsertIfThen(is_invalid, &division, /*Unreachable=*/true),
         Stop::invalid_division);
  }

  void stop(Instruction& at, Stop reason) {
    call_service(at, "stop", {llvm::IRBuilder<>{&at}.getInt32(static_cast<std::uint32_t>(reason))});
  }

  llvm::Module& module_;
  const tn_codegen_job& job_;
  llvm::Function& entry_;
  ManifestWriter manifest_;
  std::array<Value*, service_names.size()> services_{};
  Value* thread_ = nullptr;
  std::uint32_t last_site_ = 0;
};

}  // namespace

bool instrument(llvm::Module& module, const tn_codegen_job& job) {
  return Instrumenter{module, job}.run();
}

}  // namespace tenon::check
