/// \file
/// Answers one request, from the front end to the linker.
#pragma once

#include "core/protocol/compilation.hpp"

namespace tenon::compiler {

/// Throws `Error` with what the response should say. Call it once in a process: LLVM's options are
/// global.
protocol::Response compile(const protocol::Request& request);

}  // namespace tenon::compiler
