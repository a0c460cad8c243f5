#include "core/runtime/memory_pool.hpp"

#include <algorithm>
#include <bit>

#include "core/runtime/device.hpp"
#include "core/support/text.hpp"

namespace tenon::runtime {
namespace {

/// Eight classes to each doubling, which wastes at most an eighth.
std::uint64_t size_class(std::uint64_t size) {
  const std::uint64_t step = std::max<std::uint64_t>(std::bit_floor(size) / 8, 256);
  return (size + step - 1) / step * step;
}

/// Blocks finish roughly in order, so asking further than this seldom finds one.
constexpr int blocks_to_ask = 8;

/// Of the device's memory. Where the system overcommits, running out would never trim the cache.
constexpr std::uint64_t cached_share_divisor = 4;

}  // namespace

Block MemoryPool::take(std::uint64_t size, const Queue* queue) {
  device_.open();
  const std::uint64_t limit = device_.info().max_allocation_bytes;
  if (size > limit) {
    fail(TN_ERROR_OUT_OF_MEMORY,
         "{}: out of memory: asked for {}, which is {} more than a buffer's limit of {}",
         device_.id(), describe_bytes(size), describe_bytes(size - limit), describe_bytes(limit));
  }
  const std::uint64_t capacity =
      device_.is_checking() ? size : std::clamp(size_class(size), size, limit);
  std::optional<Block> block = reuse(capacity, queue);
  if (!block) block = allocate(size, capacity);
  const std::scoped_lock lock{mutex_};
  usage_.used_bytes += block->capacity;
  return *block;
}

std::optional<Block> MemoryPool::reuse(std::uint64_t capacity, const Queue* queue) {
  const std::scoped_lock lock{mutex_};
  auto [candidate, end] = cached_.equal_range(capacity);
  for (int asked = 0; candidate != end && asked < blocks_to_ask; ++candidate, ++asked) {
    if (!candidate->second.backlog.is_done(queue)) continue;
    usage_.cached_bytes -= capacity;
    return cached_.extract(candidate).mapped().block;
  }
  return std::nullopt;
}

Block MemoryPool::allocate(std::uint64_t size, std::uint64_t capacity) {
  free_surplus();
  Block block;
  const auto ask_plugin = [&](std::uint64_t bytes) {
    block = {.capacity = bytes};
    return device_.tables().memory.allocate(device_.open(), kind_, bytes, &block.memory);
  };
  tn_status status = ask_plugin(capacity);
  if (status == TN_ERROR_OUT_OF_MEMORY) {
    device_.take_failure(status);
    device_.trim();
    status = ask_plugin(size);
  }
  if (status == TN_ERROR_OUT_OF_MEMORY) {
    const Error failure = device_.take_failure(status);
    throw Error{status,
                format("out of memory: asked for {} with {} in buffers\n  {}", describe_bytes(size),
                       describe_bytes(usage().used_bytes), failure.what()),
                failure.vendor_code()};
  }
  device_.check(status);
  if (kind_ == TN_MEMORY_PINNED && block.memory.host_pointer == nullptr) {
    free(block);
    fail(TN_ERROR_INTERNAL, "{}: the plugin gave pinned memory no host pointer", device_.id());
  }
  return block;
}

Block MemoryPool::import(std::uint64_t address, std::uint64_t size) {
  free_surplus();
  Block block{.capacity = size, .is_imported = true};
  device_.check(
      device_.tables().memory.import_memory(device_.open(), address, size, &block.memory));
  return block;
}

void MemoryPool::give_back(const Block& block) noexcept try {
  keep({block, device_.queues().backlog()}, false);
} catch (const std::bad_alloc&) {
  device_.queues().wait();
  forget(block);
}

void MemoryPool::give_back_idle(const Block& block) noexcept try {
  keep({block}, true);
} catch (const std::bad_alloc&) {
  forget(block);
}

void MemoryPool::keep(Returned returned, bool is_idle) {
  const Block block = returned.block;
  const std::scoped_lock lock{mutex_};
  if (block.is_imported || device_.is_checking()) {
    leaving_.insert(is_idle ? leaving_.begin() : leaving_.end(), std::move(returned));
  } else {
    const auto [first, end] = cached_.equal_range(block.capacity);
    cached_.emplace_hint(is_idle ? first : end, block.capacity, std::move(returned));
    usage_.cached_bytes += block.capacity;
  }
  if (!block.is_imported) usage_.used_bytes -= block.capacity;
}

void MemoryPool::forget(const Block& block) {
  free(block);
  const std::scoped_lock lock{mutex_};
  if (!block.is_imported) usage_.used_bytes -= block.capacity;
}

void MemoryPool::free_surplus() {
  const std::scoped_lock lock{mutex_};
  for (; !leaving_.empty() && leaving_.front().backlog.is_done(); leaving_.pop_front()) {
    free(leaving_.front().block);
  }
  const std::uint64_t allowance = device_.info().memory_bytes / cached_share_divisor;
  for (auto next = cached_.end(); usage_.cached_bytes > allowance && next != cached_.begin();) {
    const Returned& largest = (--next)->second;
    if (!largest.backlog.is_done()) continue;
    free(largest.block);
    usage_.cached_bytes -= largest.block.capacity;
    next = cached_.erase(next);
  }
}

void MemoryPool::trim() noexcept {
  std::unique_lock lock{mutex_};
  const auto cached = std::exchange(cached_, {});
  const auto leaving = std::exchange(leaving_, {});
  usage_.cached_bytes = 0;
  lock.unlock();

  const auto wait_and_free = [&](const Returned& returned) {
    returned.backlog.wait();
    free(returned.block);
  };
  for (const auto& [capacity, returned] : cached) wait_and_free(returned);
  for (const Returned& returned : leaving) wait_and_free(returned);
}

tn_pool_usage MemoryPool::usage() {
  const std::scoped_lock lock{mutex_};
  return usage_;
}

void MemoryPool::free(const Block& block) const {
  device_.tables().memory.free(device_.opened(), block.memory.handle);
}

}  // namespace tenon::runtime
