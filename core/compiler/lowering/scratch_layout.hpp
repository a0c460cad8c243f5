/// \file
/// Places shared variables, private arrays and saved values in an entry's scratch memory.
#pragma once

#include <cstdint>

#include <llvm/ADT/MapVector.h>

#include "core/compiler/lowering/carried_values.hpp"

namespace tenon::lowering {

struct Slot {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  llvm::Align alignment;
};

struct Area {
  llvm::MapVector<llvm::Value*, Slot> slots;
  std::uint32_t bytes = 0;
};

struct ScratchLayout {
  Area static_shared;                              ///< By global variable.
  llvm::GlobalVariable* dynamic_shared = nullptr;  ///< Null if the kernel has none.
  /// By private array or saved value. It is a structure of arrays: a thread's part of a slot is at
  /// `offset * threads + thread * bytes`, so that neighbouring threads make one vector access.
  Area thread_state;
  /// With threads that leave early, a last slot, whose byte is 1 once the thread has returned.
  std::optional<Slot> has_left;
  /// Small arrays that no barrier interrupts. One copy serves each thread in turn.
  std::vector<llvm::AllocaInst*> stack_arrays;
};

/// Turns constant expressions over shared variables into instructions, since their addresses are
/// about to stop being constants. Call it before cutting the kernel.
void expand_shared_addresses(llvm::Function& kernel);

/// Also removes the lifetime markers of the arrays that it moves off the stack.
ScratchLayout lay_out_scratch(const CutKernel& kernel, const Divergence& divergence,
                              const CarriedValues& carried);

/// The type in which a value is saved. Flags become bytes, which the vectoriser can handle.
llvm::Type* saved_type(llvm::Type* type);

/// Whether `value` is a static or a dynamic shared variable.
bool is_shared_variable(const llvm::Value& value);

}  // namespace tenon::lowering
