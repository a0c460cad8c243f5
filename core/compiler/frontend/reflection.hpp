/// \file
/// Reads kernels' declarations from Clang's syntax tree.
#pragma once

#include <string>
#include <vector>

#include "core/compiler/signature.hpp"

namespace clang {
class ASTContext;
class Decl;
class SourceLocation;
class SourceManager;
class VarDecl;
}  // namespace clang

namespace tenon::compiler {

/// Within a macro, the place where it was used.
Place place_of(clang::SourceLocation location, const clang::SourceManager& sources);

class Reflector {
 public:
  /// Takes each top-level declaration, before code is generated for it.
  void visit(clang::Decl& declaration);

  /// The names of the kernels seen so far, with their template parameters.
  const std::vector<std::string>& kernels() const { return kernels_; }
  /// One for each request. A kernel that cannot be launched becomes an error in `context`.
  std::vector<Signature> signatures(clang::ASTContext& context) const;

 private:
  std::vector<std::string> kernels_;
  std::vector<const clang::VarDecl*> requests_;
};

}  // namespace tenon::compiler
