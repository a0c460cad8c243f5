/// \file
/// A loaded kernel, and how its grid is run.
#pragma once

#include <memory>
#include <string>

#include "driver/launch.hpp"
#include "driver/thread_pool.hpp"

namespace tenon::check {

class Kernel {
 public:
  /// `heap` outlives it.
  Kernel(const tn_binary& binary, const Heap& heap, uint32_t warp_size);

  uint32_t argument_bytes() const { return argument_bytes_; }

  /// Runs the whole grid that the argument block's header describes. Throws TN_ERROR_KERNEL_FAILED
  /// with the finding of the first block in the schedule that has one.
  void run(cpu::ThreadPool& pool, const void* arguments, uint64_t seed) const;

 private:
  void* find_symbol(const char* symbol) const;

  std::string name_;
  std::unique_ptr<tn_library_s, void (*)(tn_library)> library_;
  Entry entry_;
  const Manifest* manifest_;
  uint32_t argument_bytes_;
  const Heap& heap_;
  uint32_t warp_size_;
};

}  // namespace tenon::check
