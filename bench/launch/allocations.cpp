#include "bench/launch/allocations.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

std::atomic<std::uint64_t> count = 0;

void* allocate(std::size_t size, std::size_t alignment) {
  count.fetch_add(1, std::memory_order_relaxed);
  void* pointer = nullptr;
  if (posix_memalign(&pointer, std::max(alignment, sizeof pointer), size + (size == 0)) != 0) {
    throw std::bad_alloc{};
  }
  return pointer;
}

}  // namespace

std::uint64_t tenon::bench::allocation_count() { return count.load(std::memory_order_relaxed); }

// The array and non-throwing forms call these.
void* operator new(std::size_t size) { return allocate(size, alignof(std::max_align_t)); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return allocate(size, static_cast<std::size_t>(alignment));
}

void operator delete(void* pointer) noexcept { std::free(pointer); }
void operator delete(void* pointer, std::size_t /*size*/) noexcept { std::free(pointer); }
void operator delete(void* pointer, std::align_val_t /*alignment*/) noexcept { std::free(pointer); }
