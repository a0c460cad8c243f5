/// \file
/// The route for a target that names a `compiler_command`: Tenon reflects each kernel, and hands
/// that command one source file, which includes nothing and ends in the kernel's entry.
#pragma once

#include "core/protocol/target.hpp"

namespace tenon::compiler {

protocol::Response compile_externally(const protocol::Request& request,
                                      const protocol::Target& target);

}  // namespace tenon::compiler
