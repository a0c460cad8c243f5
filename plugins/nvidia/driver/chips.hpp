/// \file
/// The chips that LLVM compiles for, and the names of their targets. Nothing here needs a driver.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tenon::nvidia {

/// The first generation with clusters, bulk copies and launches that start early.
inline constexpr int hopper_sm = 90;

struct Chip {
  int sm;          ///< The compute capability, as 10 * major + minor.
  int oldest_ptx;  ///< The first version with all that we use on this chip, as 10 * major + minor.
  std::uint32_t max_shared_bytes;
};

/// What `sm_90a+ptx80` names.
struct Architecture {
  Chip chip;
  bool specific;  ///< The `a`: with instructions that no other chip, later ones included, has.
  int ptx;

  std::string cpu() const;
  std::string features() const;
  /// Whether a GPU and a driver of this architecture can run PTX that was built for `other`.
  bool runs(const Architecture& other) const;
};

/// Without `+ptxNN`, the version is the oldest that suits the chip, which the most drivers accept.
/// Throws TN_ERROR_NOT_FOUND with the known names.
Architecture parse_architecture(std::string_view name);

/// The best for a GPU under a driver: its own chip where both LLVM and the driver know it, and
/// otherwise the newest earlier one whose code it can run. Empty if there is none.
std::optional<Architecture> choose_architecture(int sm, std::uint32_t max_shared_bytes,
                                                int cuda_version);

}  // namespace tenon::nvidia
