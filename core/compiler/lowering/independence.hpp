/// \file
/// Finds the regions whose loop over threads can be vectorised without checks at run time.
#pragma once

#include "core/compiler/lowering/cut_kernel.hpp"
#include "core/compiler/lowering/scratch_layout.hpp"

namespace tenon::lowering {

/// Whether LLVM may be told that the region's accesses have no dependences at all.
///
/// Between barriers, plain accesses of different threads are unordered anyway. But the vectoriser
/// takes the promise to cover one thread's accesses too, and moves them to form wide ones, so
/// nothing may follow a store to memory that it could touch.
bool accesses_are_independent(const CutKernel& kernel, const ScratchLayout& layout,
                              const Region& region);

}  // namespace tenon::lowering
