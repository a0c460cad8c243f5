#include "driver/gpu.hpp"

#include <cstdio>
#include <cstring>
#include <string>

#include <tenon/plugin.hpp>

#include "driver/errors.hpp"
#include "driver/library.hpp"
#include "driver/target.hpp"

namespace tenon::nvidia {
namespace {

constexpr std::uint32_t pci_vendor = 0x10de;

/// Every chip from sm_80 on shares one address space with a 64-bit host, and can map its memory.
constexpr tn_capabilities driver_capabilities = TN_CAN(MAPPED_MEMORY) | TN_CAN(EVENT_TIMING) |
                                                TN_CAN(LIVE_PRINT) | TN_CAN(IMPORT_MEMORY) |
                                                TN_CAN(NATIVE_HANDLES);

void describe_identity(const Gpu& gpu, tn_device_info& info) {
  call(api.device_name, info.name, int{sizeof info.name - 1}, gpu.handle());
  plugin::assign(info.driver_version, describe_driver());

  cuda::Uuid uuid{};
  call(api.device_uuid, &uuid, gpu.handle());
  std::memcpy(info.uuid, uuid.bytes, sizeof info.uuid);

  std::snprintf(info.pci_address, sizeof info.pci_address, "%04x:%02x:%02x.0",
                gpu.attribute(cuda::device_pci_domain), gpu.attribute(cuda::device_pci_bus) & 0xff,
                gpu.attribute(cuda::device_pci_slot) & 0x1f);
  info.pci_vendor_id = pci_vendor;
  // Drivers before CUDA 12.8 lack this attribute.
  int ids = 0;
  if (api.device_attribute.function(&ids, cuda::device_pci_ids, gpu.handle()) == cuda::success) {
    info.pci_device_id = static_cast<std::uint32_t>(ids) >> 16;
  }
}

void describe_limits(const Gpu& gpu, tn_device_info& info) {
  std::size_t memory_bytes = 0;
  call(api.device_memory, &memory_bytes, gpu.handle());
  info.memory_bytes = memory_bytes;
  info.max_allocation_bytes = memory_bytes;
  info.compute_units = gpu.attribute(cuda::device_multiprocessors);
  // The first level is the same storage as shared memory.
  info.cache_bytes[0] = gpu.attribute(cuda::device_multiprocessor_shared_bytes);
  info.cache_bytes[1] = gpu.attribute(cuda::device_l2_bytes);
  info.warp_size = gpu.attribute(cuda::device_warp_size);
  info.max_block_threads = gpu.attribute(cuda::device_max_block_threads);
  info.max_shared_bytes = gpu.attribute(cuda::device_max_shared_bytes);
  info.max_block = {gpu.attribute(cuda::device_max_block_x),
                    gpu.attribute(cuda::device_max_block_y),
                    gpu.attribute(cuda::device_max_block_z)};
  info.max_grid = {gpu.attribute(cuda::device_max_grid_x), gpu.attribute(cuda::device_max_grid_y),
                   gpu.attribute(cuda::device_max_grid_z)};
}

}  // namespace

Gpu::Gpu(int ordinal) : ordinal_{ordinal} {
  call(api.device_get, &handle_, ordinal);
  architecture_ = choose_architecture(compute_capability(),
                                      attribute(cuda::device_max_shared_bytes), cuda_version());
}

std::uint32_t Gpu::attribute(int which) const {
  int value = 0;
  call(api.device_attribute, &value, which, handle_);
  return value;
}

int Gpu::compute_capability() const {
  return attribute(cuda::device_capability_major) * 10 + attribute(cuda::device_capability_minor);
}

tn_device_info Gpu::describe() const {
  tn_device_info info{};
  info.kind = attribute(cuda::device_integrated) != 0 ? TN_DEVICE_INTEGRATED : TN_DEVICE_DISCRETE;
  describe_identity(*this, info);
  describe_limits(*this, info);

  if (!architecture_) {
    plugin::assign(info.unavailable, "it is an sm_" + std::to_string(compute_capability()) +
                                         ", and Tenon needs sm_80 (Ampere) or later");
    return info;
  }
  const tn_target& target = target_for(*architecture_);
  plugin::assign(info.arch, target.arch);
  info.capabilities = target.capabilities | driver_capabilities;
  info.max_shared_bytes = target.max_shared_bytes;
  if (attribute(cuda::device_compute_mode) == cuda::compute_mode_prohibited) {
    plugin::assign(info.unavailable, "its compute mode is 'prohibited'; nvidia-smi can change it");
  }
  return info;
}

std::uint32_t count_gpus() {
  start_driver();
  int count = 0;
  call(api.device_count, &count);
  if (count == 0) throw translate(cuda::error_no_device, api.device_count.name);
  return count;
}

}  // namespace tenon::nvidia
