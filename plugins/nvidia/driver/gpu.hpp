/// \file
/// The GPUs that the driver finds. Nothing here opens one.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>

#include <tenon/error.hpp>

#include "driver/chips.hpp"
#include "driver/cuda.hpp"

namespace tenon::nvidia {

/// It lives as long as the process, so that opening a lost GPU again does not forget the loss.
class Gpu {
 public:
  explicit Gpu(int ordinal);

  int ordinal() const { return ordinal_; }
  cuda::Device handle() const { return handle_; }
  /// Empty for a GPU that is too old.
  const std::optional<Architecture>& architecture() const { return architecture_; }
  std::uint32_t attribute(int which) const;
  tn_device_info describe() const;

  /// Throws `error`, or the error that lost the GPU if there has been one.
  [[noreturn]] void fail(const Error& error);
  void require_alive() const {
    if (lost_.load(std::memory_order_acquire)) [[unlikely]] {
      throw Error{*loss_};
    }
  }

 private:
  int compute_capability() const;

  int ordinal_;
  cuda::Device handle_ = 0;
  std::optional<Architecture> architecture_;
  std::mutex losing_;
  std::optional<Error> loss_;  ///< Written once, before `lost_`.
  std::atomic<bool> lost_ = false;
};

/// Starts the driver.
std::uint32_t count_gpus();
Gpu& gpu_at(std::uint32_t index);

}  // namespace tenon::nvidia
