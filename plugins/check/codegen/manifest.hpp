/// \file
/// Gathers a kernel's sites, variables and constants, and writes them as its `Manifest`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Module.h>

#include <tenon/codegen.h>

#include "device/services.hpp"

namespace tenon::check {

class ManifestWriter {
 public:
  ManifestWriter(llvm::Module& module, const tn_codegen_job& job) : module_{module}, job_{job} {}

  /// These two return the index. The site's `place` comes from the instruction.
  std::uint32_t add_site(const llvm::Instruction& instruction, const Site& site);
  std::uint32_t add_variable(const llvm::GlobalVariable& variable);
  void add_constant(llvm::GlobalVariable& constant);
  void add_private(const llvm::AllocaInst& array);

  /// What the variables would take if they were packed.
  std::uint64_t shared_bytes() const { return shared_bytes_; }

  void write();

 private:
  std::string place_of(const llvm::Instruction& instruction) const;
  llvm::Constant* text(const std::string& contents);
  llvm::Constant* number(std::uint64_t value, unsigned bits = 32) const;
  llvm::Constant* record(llvm::ArrayRef<llvm::Constant*> fields) const;
  llvm::Constant* table(llvm::ArrayRef<llvm::Constant*> rows);
  llvm::GlobalVariable* define(llvm::Constant* value);

  llvm::Module& module_;
  const tn_codegen_job& job_;
  llvm::StringMap<llvm::Constant*> texts_;
  std::vector<llvm::Constant*> sites_, variables_, constants_;
  std::uint64_t shared_bytes_ = 0;
  std::uint64_t private_bytes_ = 0;
};

}  // namespace tenon::check
