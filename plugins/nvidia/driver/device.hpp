/// \file
/// An open GPU, and the way that every call enters its context.
#pragma once

#include "driver/errors.hpp"
#include "driver/gpu.hpp"
#include "driver/library.hpp"

namespace tenon::nvidia {

/// A share in a GPU's primary context, which the CUDA runtime and its libraries use too.
class Device {
 public:
  explicit Device(int ordinal) : gpu_{ordinal} {
    nvidia::call(api.context_retain, &context_, gpu_.handle());
  }
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device() { api.context_release.function(gpu_.handle()); }

  const Gpu& gpu() const { return gpu_; }
  cuda::Context context() const { return context_; }

  /// Calls the driver in this device's context, and leaves the thread's current one as it was.
  template <typename Entry, typename... Arguments>
  cuda::Result attempt(const Entry& entry, Arguments... arguments) const noexcept {
    cuda::Context current = nullptr;
    api.context_current.function(&current);
    if (current == context_) return entry.function(arguments...);

    const cuda::Result pushed = api.context_push.function(context_);
    if (pushed != cuda::success) return pushed;
    const cuda::Result result = entry.function(arguments...);
    api.context_pop.function(&current);
    return result;
  }

  /// As `attempt`, but throws if the call fails.
  template <typename Entry, typename... Arguments>
  void call(const Entry& entry, Arguments... arguments) const {
    check(attempt(entry, arguments...), entry.name);
  }

 private:
  Gpu gpu_;
  cuda::Context context_ = nullptr;
};

/// One of the driver's handles, which is either ours to destroy or the application's.
template <typename Handle>
class Resource {
 public:
  /// Owns whatever the driver writes to `out()`.
  Resource(const Device& device, const cuda::Entry<Handle>& destroy)
      : device_{device}, destroy_{&destroy} {}
  /// Borrows `handle`.
  Resource(const Device& device, Handle handle) : device_{device}, handle_{handle} {}
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;

  ~Resource() {
    // This fails only once the GPU is lost or the driver has shut down, when nothing is left to do.
    if (destroy_ != nullptr && handle_ != Handle{}) device_.attempt(*destroy_, handle_);
  }

  const Device& device() const { return device_; }
  Handle get() const { return handle_; }
  Handle* out() { return &handle_; }

 private:
  const Device& device_;
  const cuda::Entry<Handle>* destroy_ = nullptr;
  Handle handle_{};
};

}  // namespace tenon::nvidia
