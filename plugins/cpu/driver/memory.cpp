#include "driver/memory.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <string>
#include <utility>

#include <tenon/error.hpp>

#include "driver/description.hpp"
#include "driver/system.hpp"

namespace tenon::cpu {
namespace {

/// The sum of what every `Memory` owns.
std::atomic<std::uint64_t> granted_bytes = 0;

bool is_large(std::uint64_t bytes) { return bytes >= system::huge_page_bytes; }

/// How much can be granted on top of `granted`. Only a `careful` answer asks the system.
std::uint64_t room_beside(std::uint64_t granted, bool careful) {
  const auto less = [](std::uint64_t from, std::uint64_t taken) {
    return from - std::min(from, taken);
  };
  const std::uint64_t room = less(describe_host().memory_bytes, granted);
  if (!careful) return room;
  // The system counts a page only once it is touched, but each one granted may be yet.
  const std::uint64_t untouched = less(granted, system::resident_memory());
  return std::min(room, less(system::available_memory(), untouched));
}

[[noreturn]] void refuse(std::uint64_t bytes, const std::string& reason) {
  throw Error{TN_ERROR_OUT_OF_MEMORY,
              "cannot allocate " + std::to_string(bytes) + " bytes of host memory: " + reason};
}

}  // namespace

Memory::Memory(std::uint64_t bytes, std::size_t alignment) {
  const std::uint64_t rounded = (bytes + alignment - 1) / alignment * alignment;
  std::uint64_t granted = granted_bytes.load();
  do {
    const std::uint64_t room = room_beside(granted, is_large(bytes));
    if (bytes > room) refuse(bytes, "only " + std::to_string(room) + " are available");
  } while (!granted_bytes.compare_exchange_strong(granted, granted + rounded));

  data_ = is_large(rounded) ? system::map_pages(rounded)
                            : static_cast<std::byte*>(std::aligned_alloc(alignment, rounded));
  if (data_ == nullptr) {
    granted_bytes -= rounded;
    refuse(bytes, "the system refused; check the process's limit on address space");
  }
  owned_bytes_ = rounded;
}

Memory Memory::borrow(std::uint64_t address, std::uint64_t bytes) {
  if (!system::is_mapped(address, bytes)) {
    throw Error{TN_ERROR_INVALID_ARGUMENT,
                "the " + std::to_string(bytes) + " bytes to wrap are not this process's memory"};
  }
  Memory memory;
  memory.data_ = reinterpret_cast<std::byte*>(address);
  return memory;
}

Memory::Memory(Memory&& other) noexcept
    : data_{std::exchange(other.data_, nullptr)},
      owned_bytes_{std::exchange(other.owned_bytes_, 0)} {}

Memory& Memory::operator=(Memory other) noexcept {
  std::swap(data_, other.data_);
  std::swap(owned_bytes_, other.owned_bytes_);
  return *this;
}

Memory::~Memory() {
  if (owned_bytes_ == 0) return;
  if (is_large(owned_bytes_)) {
    system::unmap_pages(data_, owned_bytes_);
  } else {
    std::free(data_);
  }
  granted_bytes -= owned_bytes_;
}

}  // namespace tenon::cpu
