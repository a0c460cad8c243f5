/// \file
/// From the driver's codes to Tenon's errors.
#pragma once

#include <string_view>

#include <tenon/error.hpp>

#include "driver/cuda.hpp"

namespace tenon::nvidia {

/// The error for `result`, which the driver's `function` returned. `log` is its compiler's, if any.
Error translate(cuda::Result result, const char* function, std::string_view log = {});

/// Calls a function that needs no context, and throws if it fails.
template <typename Entry, typename... Arguments>
void call(const Entry& entry, Arguments... arguments) {
  const cuda::Result result = entry.function(arguments...);
  if (result != cuda::success) throw translate(result, entry.name);
}

}  // namespace tenon::nvidia
