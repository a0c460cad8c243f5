/// \file
/// The three checking devices, and their targets.
#pragma once

#include <array>
#include <string_view>

#include <tenon/target.h>

namespace tenon::check {

struct Profile {
  std::string_view name;
  uint32_t warp_size;
  /// It has the smallest limits that the ABI allows, and nothing that is optional.
  bool is_minimal;
};

inline constexpr std::array profiles{Profile{"warp32", 32, false}, Profile{"warp64", 64, false},
                                     Profile{"minimal", 1, true}};

tn_device_info describe_device(uint32_t index);

/// Resolves `PROFILE[+CPU_TARGET]` on any host. The result lives as long as the process.
const tn_target* describe_target(const char* arch);

}  // namespace tenon::check
