/// \file
/// A loaded kernel, and how its blocks are run.
#pragma once

#include <memory>
#include <string>

#include <tenon/block_loops.h>
#include <tenon/plugin.h>

#include "driver/thread_pool.hpp"

namespace tenon::cpu {

class Kernel {
 public:
  explicit Kernel(const tn_binary& binary);

  uint32_t argument_bytes() const { return argument_bytes_; }

  /// Runs the whole grid that the argument block's header describes. Throws if a block fails.
  void run(ThreadPool& pool, const void* arguments) const;

 private:
  void run_blocks(const void* arguments, uint64_t first, uint64_t count) const;

  std::string name_;
  std::unique_ptr<tn_library_s, void (*)(tn_library)> library_;
  tn_block_entry entry_;
  uint32_t argument_bytes_;
  uint32_t shared_bytes_;
  uint32_t thread_state_bytes_;
};

}  // namespace tenon::cpu
