#include "driver/heap.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include <tenon/error.hpp>

namespace tenon::check {
namespace {

constexpr uint64_t buffer_alignment = 256;
constexpr uint64_t least_margin = 4 << 10;
constexpr uint64_t most_margin = 256 << 10;
constexpr uint64_t quarantine_bytes = 256 << 20;
/// Larger buffers come as untouched pages, and may never be used in full.
constexpr uint64_t most_scribbled_bytes = 1 << 20;

uint64_t start_of(const Allocation& allocation) { return allocation.address() - allocation.margin; }

}  // namespace

Allocation::Allocation(uint64_t size, bool kernels_reach_it)
    : bytes{size},
      margin{std::bit_ceil(std::clamp(size, least_margin, most_margin))},
      storage{size + 2 * margin, buffer_alignment},
      is_reachable{kernels_reach_it} {
  // Ones are a NaN in every float type, so a kernel that counts on zeros gives itself away.
  if (bytes <= most_scribbled_bytes) std::memset(storage.data() + margin, 0xff, bytes);
}

Allocation& Heap::allocate(uint64_t bytes, bool kernels_reach_it) {
  const std::lock_guard lock{mutex_};
  std::shared_ptr<Allocation> allocation;
  try {
    allocation = std::make_shared<Allocation>(bytes, kernels_reach_it);
  } catch (const Error&) {
    forget_freed(0);
    allocation = std::make_shared<Allocation>(bytes, kernels_reach_it);
  }
  allocations_.emplace(start_of(*allocation), allocation);
  return *allocation;
}

void Heap::free(Allocation& allocation) {
  const std::lock_guard lock{mutex_};
  allocation.is_freed = true;
  freed_.push_back(&allocation);
  freed_bytes_ += allocation.storage.owned_bytes();
  forget_freed(quarantine_bytes);
}

void Heap::forget_freed(uint64_t bytes_to_keep) {
  for (; freed_bytes_ > bytes_to_keep; freed_.pop_front()) {
    freed_bytes_ -= freed_.front()->storage.owned_bytes();
    allocations_.erase(start_of(*freed_.front()));
  }
}

std::shared_ptr<const Allocation> Heap::find(uint64_t address) const {
  const std::lock_guard lock{mutex_};
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return nullptr;
  const auto& [start, allocation] = *std::prev(after);
  return address - start < allocation->storage.owned_bytes() ? allocation : nullptr;
}

}  // namespace tenon::check
