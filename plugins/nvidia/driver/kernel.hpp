/// \file
/// From PTX to a kernel, and its launch.
#pragma once

#include <cstdint>

#include <tenon/plugin.h>

#include "driver/streams.hpp"

namespace tenon::nvidia {

/// The most that every chip with clusters allows without an opt-in.
inline constexpr std::uint32_t max_cluster_blocks = 8;

class Kernel {
 public:
  /// Loads PTX, and replaces `resources` with the driver's figures.
  Kernel(const Device& device, const tn_binary& binary, tn_kernel_resources& resources);

  cuda::Function function() const { return function_; }
  std::uint32_t count_resident_clusters(const tn_launch_shape& shape) const;

 private:
  std::uint32_t attribute(int which) const;

  Resource<cuda::Module> module_;
  cuda::Function function_ = nullptr;
};

/// For a shape that has clusters or starts early.
void launch_configured(const Stream& stream, const Kernel& kernel, const tn_launch_shape& shape,
                       const void* arguments);

/// One function with its slot, so that the eleven arguments are passed only once.
[[gnu::flatten]] inline void launch(const Stream& stream, const Kernel& kernel,
                                    const tn_launch_shape& shape, const void* arguments) {
  if (shape.starts_early != 0) return launch_configured(stream, kernel, shape, arguments);
  // The entry's one parameter is the whole block, whose size the driver knows.
  void* parameters[] = {const_cast<void*>(arguments)};
  stream.device().call(api.launch, kernel.function(), shape.grid.x, shape.grid.y, shape.grid.z,
                       shape.block.x, shape.block.y, shape.block.z, shape.shared_bytes,
                       stream.get(), parameters, nullptr);
}

}  // namespace tenon::nvidia
