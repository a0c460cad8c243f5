#include "driver/device.hpp"

namespace tenon::cpu {
namespace {

constexpr std::size_t allocation_alignment = 256;

tn_allocation_info hand_over(Memory memory) {
  std::byte* const data = memory.data();
  return {.size = sizeof(tn_allocation_info),
          .handle = reinterpret_cast<tn_plugin_allocation>(new Memory{std::move(memory)}),
          .device_address = reinterpret_cast<uint64_t>(data),
          .host_pointer = data};
}

}  // namespace

tn_allocation_info Device::allocate(tn_memory_kind /*kind*/, uint64_t bytes) const {
  return hand_over({bytes, allocation_alignment});
}

tn_allocation_info Device::import_memory(uint64_t address, uint64_t bytes) const {
  return hand_over(Memory::borrow(address, bytes));
}

std::unique_ptr<Kernel> Device::load_kernel(const tn_binary& binary,
                                            tn_kernel_resources& /*resources*/) const {
  return std::make_unique<Kernel>(binary);
}

}  // namespace tenon::cpu
