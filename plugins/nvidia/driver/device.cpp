#include "driver/device.hpp"

#include "driver/errors.hpp"

namespace tenon::nvidia {

Device::Device(Gpu& gpu) : gpu_{gpu} {
  gpu.require_alive();
  check(api.context_retain.function(&context_, gpu.handle()), api.context_retain.name);
}

Device::~Device() { api.context_release.function(gpu_.handle()); }

void Device::fail(cuda::Result result, const char* function, const char* log) const {
  gpu_.fail(translate(result, function, log));
}

}  // namespace tenon::nvidia
