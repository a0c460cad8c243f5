/// \file
/// The GPUs that the driver finds. Nothing here opens one.
#pragma once

#include <cstdint>
#include <optional>

#include <tenon/types.h>

#include "driver/chips.hpp"
#include "driver/cuda.hpp"

namespace tenon::nvidia {

class Gpu {
 public:
  explicit Gpu(int ordinal);

  int ordinal() const { return ordinal_; }
  cuda::Device handle() const { return handle_; }
  /// Empty for a GPU that is too old.
  const std::optional<Architecture>& architecture() const { return architecture_; }
  std::uint32_t attribute(int which) const;
  tn_device_info describe() const;

 private:
  int compute_capability() const;

  int ordinal_;
  cuda::Device handle_ = 0;
  std::optional<Architecture> architecture_;
};

/// Starts the driver.
std::uint32_t count_gpus();

}  // namespace tenon::nvidia
