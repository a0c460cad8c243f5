/// \file
/// A kernel cut at its barriers into regions: the form that the rest of the lowering reads.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>

namespace tenon::lowering {

/// Where a thread goes on after a region: the number of another, or this. Nothing leads back to
/// region 0, which starts the kernel, so its number is free.
inline constexpr unsigned returned = 0;

/// All the code that a thread can run from one barrier until the next. Regions may overlap.
struct Region {
  llvm::SmallSetVector<llvm::BasicBlock*, 16> blocks;  ///< The start comes first.
  llvm::SmallSetVector<unsigned, 2> continuations;
};

/// The prologue and the blocks at which regions end belong to no region.
struct CutKernel {
  llvm::Function* function = nullptr;
  /// Holds the private arrays, and the one call left for each index.
  llvm::BasicBlock* prologue = nullptr;
  std::array<llvm::CallInst*, 3> thread_idx{};  ///< Null for an axis that is never read.
  std::array<llvm::CallInst*, 3> block_idx{};
  llvm::BasicBlock* trap = nullptr;
  /// The one block that returns, and one for each barrier, with where each continues.
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> exits{};
  std::vector<Region> regions;

  bool has_barriers() const { return regions.size() > 1; }
  bool is_barrier(const llvm::BasicBlock* block) const { return exits.lookup(block) != returned; }
  bool ends_region(const llvm::BasicBlock* block) const {
    return block == trap || exits.contains(block);
  }
  /// Whether `load` reads the argument block, which never changes.
  bool reads_arguments(const llvm::LoadInst& load) const;
  /// Whether the result follows from the operands alone, wherever it is computed.
  bool is_pure(const llvm::Instruction& instruction) const;
};

/// Rewrites `function` in place. A block of one thread waits for nobody, and loses its barriers.
CutKernel cut_at_barriers(llvm::Function& function, bool one_thread);

/// Throws the compile error `message`.
[[noreturn]] void refuse(const std::string& message);

/// Refuses the kernel if `value`, described by `what`, is used anywhere else.
void require_inlined(const llvm::Value& value, const llvm::Function& kernel,
                     const std::string& what);

}  // namespace tenon::lowering
