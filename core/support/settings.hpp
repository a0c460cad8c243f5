/// \file
/// Numeric settings from the environment.
#pragma once

#include <cstdint>

namespace tenon {

/// `fallback` if the variable is unset, and with one warning if it is not a whole number.
std::uint32_t number_from_environment(const char* name, std::uint32_t fallback);

}  // namespace tenon
