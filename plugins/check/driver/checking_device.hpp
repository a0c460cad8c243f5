/// \file
/// A checking device and its streams, over those of the cpu plugin. Their members are the slots of
/// plugin.h, which gives the contracts.
#pragma once

#include <memory>

#include "driver/checked_kernel.hpp"
#include "driver/profile.hpp"
#include "driver/stream.hpp"

namespace tenon::check {

class Stream {
 public:
  /// Reads `TENON_CHECK_SEED`.
  Stream(const Profile& profile, cpu::ThreadPool& pool);

  void launch(const Kernel& kernel, const tn_launch_shape& shape, const void* arguments);
  void copy(const Allocation& to, uint64_t to_offset, const Allocation& from, uint64_t from_offset,
            uint64_t bytes);
  void copy_rows(const Allocation& to, uint64_t to_offset, const Allocation& from,
                 uint64_t from_offset, const tn_rows& rows);
  void fill(const Allocation& to, uint64_t offset, uint64_t bytes, uint32_t pattern,
            uint32_t width);
  void record(cpu::Event& event) { host_.record(event); }
  void wait(const cpu::Event& event) { host_.wait(event); }
  void synchronize() { host_.synchronize(); }

 private:
  const Profile& profile_;
  uint64_t seed_;
  cpu::ThreadPool& pool_;
  cpu::Stream host_{pool_};
};

class Device {
 public:
  Device(const Profile& profile, unsigned threads) : profile_{profile}, pool_{threads} {}

  tn_allocation_info allocate(tn_memory_kind kind, uint64_t bytes);
  tn_allocation_info create_ring(uint64_t bytes);
  void free(Allocation& allocation) { heap_.free(allocation); }

  std::unique_ptr<Kernel> load_kernel(const tn_binary& binary,
                                      tn_kernel_resources& resources) const;
  std::unique_ptr<Stream> create_stream() { return std::make_unique<Stream>(profile_, pool_); }
  std::unique_ptr<cpu::Event> create_event(uint32_t timed) const {
    return std::make_unique<cpu::Event>(timed);
  }

  const void* find_extension(const char* name) const;

 private:
  const Profile& profile_;
  Heap heap_;
  cpu::ThreadPool pool_;
};

}  // namespace tenon::check
