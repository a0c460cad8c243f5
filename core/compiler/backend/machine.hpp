/// \file
/// LLVM's code generator for a target.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/protocol/target.hpp"

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace tenon::compiler {

/// Registers LLVM's back ends and sets its options. Call it once, before any thread starts.
void initialize_llvm(const protocol::Target& target);

struct MachineCode {
  std::string bytes;
  std::uint32_t registers = 0;    ///< 0 where the back end does not allocate them, or does not say.
  std::uint32_t stack_bytes = 0;  ///< Spilled registers and private arrays.
};

/// For one thread at a time.
class Machine {
 public:
  explicit Machine(const protocol::Target& target);
  ~Machine();

  /// Null for a target that has a codegen module and no back end in LLVM.
  llvm::TargetMachine* get() { return machine_.get(); }

  enum class Form { assembly, object };
  /// Leaves `module` unfit for further use.
  MachineCode generate(llvm::Module& module, Form form);

 private:
  const protocol::Target& target_;
  std::unique_ptr<llvm::TargetMachine> machine_;
};

}  // namespace tenon::compiler
