/// \file
/// Checking a launch's arguments against the kernel's signature, and laying them out.
#pragma once

#include <cstddef>
#include <span>

#include "core/runtime/kernel.hpp"

namespace tenon::runtime {

/// Writes the kernel's argument block, but for its header. Padding is zeroed.
void pack_arguments(const Kernel& kernel, std::span<const tn_argument> arguments, std::byte* block);

}  // namespace tenon::runtime
