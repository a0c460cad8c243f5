/// \file
/// Decides how each value that lives across a barrier gets to the other side.
#pragma once

#include "core/compiler/lowering/cut_kernel.hpp"
#include "core/compiler/lowering/divergence.hpp"

namespace tenon::lowering {

/// From the cheapest to the dearest.
enum class Carry {
  recomputed,  ///< From the indices, the arguments and uniform values.
  per_block,   ///< It is uniform, so one copy serves every thread.
  per_thread,  ///< In the thread state.
};

struct CarriedValue {
  llvm::Instruction* value;
  Carry carry;
};

/// For each region, what it needs at its start. A recomputed value comes after its operands, and
/// a value is carried in the same way everywhere. The prologue's values are left out.
using CarriedValues = std::vector<std::vector<CarriedValue>>;

CarriedValues find_carried_values(const CutKernel& kernel, const Divergence& divergence);

}  // namespace tenon::lowering
