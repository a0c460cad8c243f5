/// \file
/// From the driver's codes to Tenon's errors.
#pragma once

#include <tenon/error.hpp>

#include "driver/cuda.hpp"

namespace tenon::nvidia {

/// The error for `result`, which the driver's `function` returned. `log` is its compiler's, if any.
Error translate(cuda::Result result, const char* function, const char* log = "");

/// Out of line, so that `check` adds only a test to a launch.
[[noreturn, gnu::cold, gnu::noinline]] void fail(cuda::Result result, const char* function,
                                                 const char* log);

inline void check(cuda::Result result, const char* function, const char* log = "") {
  if (result != cuda::success) [[unlikely]] {
    fail(result, function, log);
  }
}

/// Calls a function that needs no context, and throws if it fails.
template <typename Entry, typename... Arguments>
void call(const Entry& entry, Arguments... arguments) {
  check(entry.function(arguments...), entry.name);
}

}  // namespace tenon::nvidia
