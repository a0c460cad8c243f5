#include "driver/kernel.hpp"

#include <atomic>
#include <exception>

#include <tenon/plugin.hpp>

#include "driver/memory.hpp"

namespace tenon::cpu {
namespace {

tn_library open(const tn_binary& binary) {
  tn_library library = nullptr;
  plugin::check(plugin::host->open_library_image(binary.bytes, binary.count, &library));
  return library;
}

uint64_t round_up(uint64_t bytes, uint64_t step) { return (bytes + step - 1) / step * step; }

uint64_t volume(const tn_dim3& extent) { return uint64_t{extent.x} * extent.y * extent.z; }

/// This thread's scratch memory, which it keeps for the next block.
std::byte* scratch(uint64_t bytes) {
  // Small pages land anywhere in the second-level cache, so a tile sized for it would evict itself.
  constexpr uint64_t worth_huge_pages = 128 << 10;
  thread_local Memory memory;
  if (memory.owned_bytes() < bytes) {
    memory = {};
    memory = {bytes < worth_huge_pages ? bytes : round_up(bytes, system::huge_page_bytes),
              TN_BLOCK_SCRATCH_ALIGNMENT};
  }
  return memory.data();
}

std::string to_string(const tn_dim3& index) {
  return "(" + std::to_string(index.x) + ", " + std::to_string(index.y) + ", " +
         std::to_string(index.z) + ")";
}

}  // namespace

Kernel::Kernel(const tn_binary& binary)
    : name_{binary.name},
      library_{open(binary), plugin::host->close_library},
      entry_{reinterpret_cast<tn_block_entry>(
          plugin::host->find_symbol(library_.get(), binary.entry))},
      argument_bytes_{binary.argument_bytes},
      shared_bytes_{binary.shared_bytes},
      thread_state_bytes_{binary.thread_state_bytes} {
  if (entry_ == nullptr) {
    throw Error{TN_ERROR_NOT_FOUND, "the binary of " + name_ + " has no entry " + binary.entry};
  }
}

void Kernel::run(ThreadPool& pool, const void* arguments) const {
  const auto& header = *static_cast<const tn_launch_header*>(arguments);
  std::atomic_flag failed;
  std::exception_ptr first_error;
  pool.for_ranges(volume(header.grid), [&](uint64_t first, uint64_t count) {
    try {
      run_blocks(arguments, first, count);
      return true;
    } catch (...) {
      if (!failed.test_and_set()) first_error = std::current_exception();
      return false;
    }
  });
  if (first_error) std::rethrow_exception(first_error);
}

void Kernel::run_blocks(const void* arguments, uint64_t first, uint64_t count) const {
  const auto& header = *static_cast<const tn_launch_header*>(arguments);
  const uint64_t dynamic_at = round_up(shared_bytes_, TN_BLOCK_SCRATCH_ALIGNMENT);
  const uint64_t state_at = dynamic_at + round_up(header.shared_bytes, TN_BLOCK_SCRATCH_ALIGNMENT);
  std::byte* const memory = scratch(state_at + thread_state_bytes_ * volume(header.block));

  tn_block_fault fault{};
  const tn_block_status status =
      entry_(arguments, memory, memory + dynamic_at, memory + state_at, first, count, &fault);
  if (status == TN_BLOCK_TRAPPED) {
    throw Error{TN_ERROR_KERNEL_FAILED, "kernel " + name_ + " trapped in block " +
                                            to_string(fault.block) + ", thread " +
                                            to_string(fault.thread)};
  }
  if (status == TN_BLOCK_DIVERGED) {
    throw Error{TN_ERROR_KERNEL_FAILED,
                "kernel " + name_ + " has a divergent barrier in block " + to_string(fault.block) +
                    ": every thread that has not returned must reach the same barrier"};
  }
}

}  // namespace tenon::cpu
