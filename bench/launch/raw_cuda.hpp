/// \file
/// The peer of a launch on NVIDIA's driver: `cuLaunchKernel` itself, with its arguments ready.
#pragma once

#include <array>

#include <tenon/tenon.hpp>

#include "core/platform/library.hpp"
#include "core/support/text.hpp"
#include "plugins/nvidia/driver/cuda.hpp"

namespace tenon::bench {

namespace cuda = nvidia::cuda;

/// The same PTX as `kernel`, loaded through the driver's API, for launches on the same stream.
class RawCudaKernel {
 public:
  RawCudaKernel(const Stream& stream, const Source& source, const Kernel& kernel);
  RawCudaKernel(const RawCudaKernel&) = delete;
  RawCudaKernel& operator=(const RawCudaKernel&) = delete;
  ~RawCudaKernel();

  void set_argument(std::size_t index, const void* value);

  /// Runs `body` with the GPU's context current, as `launch` and `synchronize` need it.
  template <typename Body>
  void in_context(Body body) const {
    call(api_.context_push, context_);
    body();
    cuda::Context popped = nullptr;
    call(api_.context_pop, &popped);
  }

  void launch() {
    void* parameters[] = {arguments_.data()};
    call(api_.launch, function_, 1, 1, 1, 1, 1, 1, 0, stream_, parameters, nullptr);
  }

  void synchronize() const { call(api_.stream_synchronize, stream_); }

 private:
  template <typename Entry, typename... Arguments>
  static void call(const Entry& entry, Arguments... arguments) {
    const cuda::Result result = entry.function(arguments...);
    if (result != cuda::success) fail(TN_ERROR_DRIVER, "{} gave {}", entry.name, int{result});
  }

  platform::Library library_ = platform::Library::find({"libcuda.so.1"});
  cuda::Api api_;
  Kernel kernel_;
  cuda::Stream stream_;
  cuda::Device gpu_ = 0;
  cuda::Context context_ = nullptr;
  cuda::Module module_ = nullptr;
  cuda::Function function_ = nullptr;
  std::array<std::byte, 4096> arguments_{};
};

}  // namespace tenon::bench
