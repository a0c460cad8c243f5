/// \file
/// What the source says of a kernel, apart from its body.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/compiler/diagnostic.hpp"
#include "core/protocol/compilation.hpp"

namespace tenon::compiler {

struct LaunchBounds {
  std::uint32_t threads = 0;  ///< 0 where the kernel states none.
  std::uint32_t blocks = 0;   ///< The same.
};

struct Signature {
  Place place;
  /// The symbol of a function that takes each argument's address, and calls the kernel.
  std::string thunk;
  std::vector<protocol::Parameter> parameters;
  std::uint32_t argument_bytes = 0;
  std::uint32_t argument_alignment = 0;
  LaunchBounds bounds;
};

}  // namespace tenon::compiler
