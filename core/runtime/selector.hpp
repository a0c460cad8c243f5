/// \file
/// From a selector to a device.
#pragma once

#include <string_view>

#include "core/runtime/device.hpp"

namespace tenon::runtime {

/// See `tn_device_select`. Letter case and blanks around the commas do not matter.
Device& select_device(std::string_view selector);

}  // namespace tenon::runtime
