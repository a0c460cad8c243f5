/// \file
/// The compiler's side of <tenon/codegen.h>.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include <tenon/codegen.h>

#include "core/platform/library.hpp"
#include "core/protocol/target.hpp"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace tenon::compiler {

/// A target's codegen module, if it has one. Several threads may run it at once.
class CodegenModule {
 public:
  /// Throws an error that names the module if it cannot be used.
  CodegenModule(const protocol::Request& request, const protocol::Target& target);

  bool runs_at(tn_codegen_stage stage) const { return library_ && module_.stage == stage; }
  bool makes_code() const { return library_ && module_.output == TN_CODEGEN_TO_CODE; }

  struct Product {
    std::unique_ptr<llvm::Module> ir;  ///< In the input's context; null if it `makes_code`.
    std::string code;
    tn_kernel_resources resources{};  ///< A figure that the module did not give is 0.
  };
  /// Throws `Refusal` where the module blames the source.
  Product run(const llvm::Module& input, const protocol::CompiledKernel& kernel);

  /// What the runs that succeeded have logged.
  const std::string& warnings() const { return warnings_; }

 private:
  struct Call;

  void check_declaration() const;
  const char* users_name_for(const char* file) const;
  std::unique_ptr<llvm::Module> parse(const std::string& ir, const std::string& entry,
                                      llvm::LLVMContext& context) const;
  [[noreturn]] void blame(std::string_view fault) const;

  const protocol::Request& request_;
  const protocol::Target& target_;
  std::string path_;
  std::optional<platform::Library> library_;
  tn_codegen_module module_{};
  std::mutex warnings_mutex_;
  std::string warnings_;
};

}  // namespace tenon::compiler
