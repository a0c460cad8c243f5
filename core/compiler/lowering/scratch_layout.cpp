#include "core/compiler/lowering/scratch_layout.hpp"

#include <limits>
#include <map>

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

#include <tenon/block_loops.h>

namespace tenon::lowering {
namespace {

constexpr llvm::StringLiteral dynamic_shared_name = "tenon_dynamic_shared";

/// Packs slots with the most aligned first, which leaves no gaps between multiples of alignments.
Area pack(const llvm::MapVector<llvm::Value*, Slot>& slots, const std::string& what) {
  std::multimap<llvm::Align, std::pair<llvm::Value*, Slot>, std::greater<>> sorted;
  for (const auto& entry : slots) sorted.emplace(entry.second.alignment, entry);
  Area area;
  std::uint64_t end = 0;
  for (auto& [value, slot] : llvm::make_second_range(sorted)) {
    if (slot.alignment.value() > TN_BLOCK_SCRATCH_ALIGNMENT) {
      refuse("align " + what + " to at most " + std::to_string(TN_BLOCK_SCRATCH_ALIGNMENT) +
             " bytes, not " + std::to_string(slot.alignment.value()));
    }
    slot.offset = llvm::alignTo(end, slot.alignment);
    end = slot.offset + slot.bytes;
    if (end > std::numeric_limits<std::int32_t>::max()) refuse("keep " + what + " under 2 GiB");
    area.slots.insert({value, slot});
  }
  area.bytes = end;
  return area;
}

bool is_marker(const llvm::Value& value, const llvm::AllocaInst& array, llvm::Intrinsic::ID kind) {
  const auto* marker = llvm::dyn_cast<llvm::LifetimeIntrinsic>(&value);
  return marker && marker->getIntrinsicID() == kind && marker->getArgOperand(0) == &array;
}

/// Whether a thread can reach a barrier within the array's lifetime.
bool lives_across_barrier(const CutKernel& kernel, const llvm::AllocaInst& array) {
  if (!kernel.has_barriers()) return false;
  llvm::SmallSetVector<const llvm::Instruction*, 16> live;
  for (const llvm::User* user : array.users()) {
    if (is_marker(*user, array, llvm::Intrinsic::lifetime_start)) {
      live.insert(llvm::cast<llvm::Instruction>(user));
    }
  }
  if (live.empty()) return true;
  for (unsigned i = 0; i < live.size(); ++i) {
    const llvm::BasicBlock* block = live[i]->getParent();
    if (kernel.is_barrier(block)) return true;
    const bool ends = std::any_of(live[i]->getIterator(), block->end(), [&](const auto& next) {
      return is_marker(next, array, llvm::Intrinsic::lifetime_end);
    });
    if (ends) continue;
    for (const llvm::BasicBlock* next : llvm::successors(block)) live.insert(&next->front());
  }
  return false;
}

void remove_lifetime_markers(llvm::AllocaInst& array) {
  for (llvm::User* user : llvm::make_early_inc_range(array.users())) {
    if (auto* marker = llvm::dyn_cast<llvm::LifetimeIntrinsic>(user)) marker->eraseFromParent();
  }
}

void place_shared_variables(llvm::Module& module, ScratchLayout& layout) {
  const llvm::DataLayout& sizes = module.getDataLayout();
  llvm::MapVector<llvm::Value*, Slot> slots;
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (!is_shared_variable(variable) || variable.use_empty()) continue;
    if (variable.getName() == dynamic_shared_name) {
      layout.dynamic_shared = &variable;
    } else {
      slots[&variable] = {.bytes = sizes.getTypeAllocSize(variable.getValueType()),
                          .alignment = sizes.getPreferredAlign(&variable)};
    }
  }
  layout.static_shared = pack(slots, "shared variables");
}

}  // namespace

bool is_shared_variable(const llvm::Value& value) {
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&value);
  return variable &&
         (variable->getSection() == "tenon.shared" || variable->getName() == dynamic_shared_name);
}

llvm::Type* saved_type(llvm::Type* type) {
  return type->isIntegerTy(1) ? llvm::Type::getInt8Ty(type->getContext()) : type;
}

void expand_shared_addresses(llvm::Function& kernel) {
  for (llvm::GlobalVariable& variable : kernel.getParent()->globals()) {
    if (!is_shared_variable(variable)) continue;
    llvm::convertUsersOfConstantsToInstructions({&variable});
    require_inlined(variable, kernel, "shared memory");
  }
}

ScratchLayout lay_out_scratch(const CutKernel& kernel, const Divergence& divergence,
                              const CarriedValues& carried) {
  ScratchLayout layout;
  place_shared_variables(*kernel.function->getParent(), layout);

  const llvm::DataLayout& sizes = kernel.function->getDataLayout();
  llvm::MapVector<llvm::Value*, Slot> state;
  std::uint64_t stack_bytes = 0;
  for (llvm::Instruction& instruction : *kernel.prologue) {
    auto* array = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (!array) continue;
    const std::uint64_t bytes = llvm::alignTo(*array->getAllocationSize(sizes), array->getAlign());
    if (stack_bytes + bytes <= TN_BLOCK_STACK_ARRAY_BYTES &&
        !lives_across_barrier(kernel, *array)) {
      stack_bytes += bytes;
      layout.stack_arrays.push_back(array);
    } else {
      remove_lifetime_markers(*array);
      state[array] = {.bytes = bytes, .alignment = array->getAlign()};
    }
  }
  for (const auto& region : carried) {
    for (const auto [value, carry] : region) {
      if (carry != Carry::per_thread) continue;
      llvm::Type* type = saved_type(value->getType());
      state[value] = {.bytes = sizes.getTypeAllocSize(type),
                      .alignment = sizes.getABITypeAlign(type)};
    }
  }
  layout.thread_state = pack(state, "private arrays");
  if (divergence.threads_leave_early) {
    layout.has_left = Slot{.offset = layout.thread_state.bytes++, .bytes = 1};
  }
  return layout;
}

}  // namespace tenon::lowering
