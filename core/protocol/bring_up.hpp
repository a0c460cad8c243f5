/// \file
/// How the runtime tells the conformance suite of a device in bring-up: one whose memory can be
/// used, and which cannot run kernels yet.
#pragma once

#include <string_view>

#include <tenon/types.h>

namespace tenon::protocol {

/// Starts such a device's `unavailable`. What the plugin lacks follows it.
inline constexpr std::string_view bring_up_prefix = "it cannot launch yet: ";

inline bool is_in_bring_up(const tn_device_info& info) {
  return std::string_view{info.unavailable}.starts_with(bring_up_prefix);
}

}  // namespace tenon::protocol
