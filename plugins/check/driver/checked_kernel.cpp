#include "driver/checked_kernel.hpp"

#include <mutex>

#include <tenon/plugin.hpp>

#include "driver/block.hpp"

namespace tenon::check {
namespace {

/// A fresh `Block` starts its clock again, long before that could wrap.
constexpr uint64_t blocks_per_clock = 1024;

tn_library open_image(const tn_binary& binary) {
  tn_library library = nullptr;
  plugin::check(plugin::host->open_library_image(binary.bytes, binary.count, &library));
  return library;
}

/// Blocks run forwards or backwards from a random one, which costs the caches nothing.
uint64_t block_at_turn(uint64_t turn, uint64_t blocks, uint64_t seed) {
  const uint64_t random = mix(seed + 1);
  const uint64_t rotated = (turn + random / 2 % blocks) % blocks;
  return random % 2 == 0 ? rotated : blocks - 1 - rotated;
}

/// Keeps the failure of the earliest turn, so that which core was faster makes no difference.
class FirstFailure {
 public:
  void keep(uint64_t turn) {
    const std::lock_guard lock{mutex_};
    if (turn > turn_) return;
    turn_ = turn;
    failure_ = std::current_exception();
  }

  uint64_t turn() const { return turn_; }
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::mutex mutex_;
  std::atomic<uint64_t> turn_ = UINT64_MAX;
  std::exception_ptr failure_;
};

}  // namespace

Kernel::Kernel(const tn_binary& binary, const Heap& heap, uint32_t warp_size)
    : name_{binary.name},
      library_{open_image(binary), plugin::host->close_library},
      entry_{reinterpret_cast<Entry>(find_symbol(binary.entry))},
      manifest_{static_cast<const Manifest*>(find_symbol(manifest_symbol))},
      argument_bytes_{binary.argument_bytes},
      heap_{heap},
      warp_size_{warp_size} {}

void* Kernel::find_symbol(const char* symbol) const {
  if (void* address = plugin::host->find_symbol(library_.get(), symbol)) return address;
  throw Error{TN_ERROR_NOT_FOUND, "the binary of " + name_ + " has no symbol " + symbol};
}

void Kernel::run(cpu::ThreadPool& pool, const void* arguments, uint64_t seed) const {
  const std::span block_bytes{static_cast<const std::byte*>(arguments), argument_bytes_};
  Launch launch{*manifest_, entry_, block_bytes, heap_, warp_size_, seed};
  const tn_dim3 grid = launch.header().grid;
  const uint64_t blocks = uint64_t{grid.x} * grid.y * grid.z;

  FirstFailure failure;
  pool.for_ranges(blocks, [&](uint64_t first, uint64_t count) {
    uint64_t turn = first;
    try {
      std::optional<Block> block;
      for (; turn < first + count && turn < failure.turn(); ++turn) {
        if ((turn - first) % blocks_per_clock == 0) block.emplace(launch);
        block->run(block_at_turn(turn, blocks, seed));
      }
    } catch (const Abandonment&) {
      return false;
    } catch (...) {
      failure.keep(turn);
      launch.has_failed = true;
    }
    return !launch.has_failed;
  });

  try {
    failure.rethrow();
  } catch (const Finding& finding) {
    const tn_dim3 block = position_of(block_at_turn(failure.turn(), blocks, seed), grid);
    throw Error{TN_ERROR_KERNEL_FAILED, "kernel " + name_ + ": " + finding.what() + " in block " +
                                            describe(block) + finding.details.what()};
  }
}

}  // namespace tenon::check
