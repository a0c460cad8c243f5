/// \file
/// Host memory that is refused when asked for, where the system would grant it and kill later.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tenon::cpu {

/// A range of host memory.
class Memory {
 public:
  Memory() = default;
  /// Uninitialised. `alignment` is at most a page. Throws TN_ERROR_OUT_OF_MEMORY.
  Memory(std::uint64_t bytes, std::size_t alignment);
  /// The application's own memory, which is never freed.
  static Memory borrow(std::uint64_t address, std::uint64_t bytes);

  Memory(Memory&& other) noexcept;
  Memory& operator=(Memory other) noexcept;
  ~Memory();

  std::byte* data() const { return data_; }
  /// What it owns, which may be more than was asked for.
  std::uint64_t owned_bytes() const { return owned_bytes_; }

 private:
  std::byte* data_ = nullptr;
  std::uint64_t owned_bytes_ = 0;
};

}  // namespace tenon::cpu
