/// \file
/// From a request's source to LLVM's IR.
#pragma once

#include <span>
#include <string>

#include "core/compiler/frontend/clang.hpp"
#include "core/compiler/product_store.hpp"

namespace tenon::compiler {

enum class Lines {
  dropped,
  for_tools,   ///< Line tables, under the names that debuggers know the files by.
  for_errors,  ///< Line tables, under the paths of the `SourceTree`.
};

class FrontEnd {
 public:
  /// Precompiles the prelude, unless `store` has it.
  FrontEnd(const protocol::Request& request, const protocol::Target& target, ProductStore& store);

  /// Translates what `kernels` need. An error in the source or in a name is thrown as an `Error`.
  Translation translate_kernels(std::span<const std::string> kernels, Lines lines,
                                llvm::LLVMContext& context);
  /// Translates compiler/helpers.cpp.
  std::unique_ptr<llvm::Module> translate_helpers(llvm::LLVMContext& context);
  /// The source as one file for another compiler, with TN_EXTERNAL_COMPILER defined throughout.
  std::string preprocess_between(const std::string& prelude, const std::string& ending);

  SourceTree& files() { return files_; }

 private:
  Arguments load_prelude(ProductStore& store);
  Arguments line_arguments(Lines lines) const;
  /// Returns its path.
  std::string add_main_file(const std::string& ending);
  Translation translate_source(const std::string& requests, Lines lines,
                               llvm::LLVMContext& context);
  [[noreturn]] void fail_with(const Translation& failed, std::span<const std::string> kernels);

  const protocol::Request& request_;
  const protocol::Target& target_;
  SourceTree files_;
  Arguments arguments_;  ///< All but the line tables and the main file.
};

}  // namespace tenon::compiler
