/// \file
/// The host, opened as a device. Its members are the slots of plugin.h, which gives the contracts.
#pragma once

#include <memory>

#include "driver/stream.hpp"

namespace tenon::cpu {

class Device {
 public:
  explicit Device(unsigned threads) : pool_{threads} {}

  /// Device and pinned memory are the same thing here.
  tn_allocation_info allocate(tn_memory_kind kind, uint64_t bytes) const;
  tn_allocation_info import_memory(uint64_t address, uint64_t bytes) const;
  tn_allocation_info create_ring(uint64_t bytes) const { return allocate(TN_MEMORY_PINNED, bytes); }
  void free(Memory& memory) const { delete &memory; }

  std::unique_ptr<Kernel> load_kernel(const tn_binary& binary,
                                      tn_kernel_resources& resources) const;
  std::unique_ptr<Stream> create_stream() { return std::make_unique<Stream>(pool_); }
  std::unique_ptr<Event> create_event(uint32_t timed) const {
    return std::make_unique<Event>(timed);
  }

 private:
  ThreadPool pool_;
};

}  // namespace tenon::cpu
