/// \file
/// Checking a launch and queueing it. This is the hot path: it allocates nothing.
#pragma once

#include <span>

#include "core/runtime/kernel.hpp"
#include "core/runtime/stream.hpp"

namespace tenon::runtime {

void launch(Stream& stream, Kernel& kernel, const tn_launch_shape& given_shape,
            std::span<const tn_argument> arguments);

std::uint32_t count_resident_clusters(Kernel& kernel, const tn_launch_shape& given_shape);

}  // namespace tenon::runtime
