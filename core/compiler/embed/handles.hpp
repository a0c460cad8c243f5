/// \file
/// The host code that `tenon_add_kernels()` generates around a package.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/protocol/compilation.hpp"

namespace tenon::embed {

struct Handle {
  std::string member;  ///< Its name in the generated class.
  protocol::CompiledKernel kernel;
};

struct HandleClass {
  std::string name;
  std::vector<std::string> host_headers;  ///< They declare the structs that the kernels take.
  std::vector<Handle> handles;
};

std::string header_text(const HandleClass& generated);
/// Holds the package, and includes the header as `NAME.hpp`.
std::string source_text(const HandleClass& generated, std::string_view package);

}  // namespace tenon::embed
