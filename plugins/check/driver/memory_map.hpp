/// \file
/// All the memory that a block may touch. It holds the shared part, and checks addresses.
#pragma once

#include <vector>

#include "driver/scheduler.hpp"

namespace tenon::check {

enum class Direction { read, write };

struct Region {
  enum class Kind : uint32_t { buffer, shared, stack, read_only };

  bool holds(uint64_t start, uint64_t count) const {
    return start - address < bytes && count <= bytes - (start - address);
  }
  /// For shared memory: counts its bytes, through all the variables.
  uint32_t offset_of(const void* pointer) const {
    return shared_offset + (reinterpret_cast<uint64_t>(pointer) - address);
  }

  uint64_t address = 0;
  uint64_t bytes = 0;
  Kind kind = Kind::buffer;
  uint32_t shared_offset = 0;
};

class MemoryMap {
 public:
  explicit MemoryMap(const Launch& launch);

  void* const* variables() const { return addresses_.data(); }
  /// One past the last `offset_of`.
  uint32_t shared_bytes() const { return shared_bytes_; }
  /// The variable that an offset lies in, and where.
  std::string describe_shared(uint32_t offset) const;

  struct Access {
    const void* address;
    uint64_t bytes;  ///< Not 0.
    uint32_t alignment;
    Direction direction;
  };

  /// The region that holds all of the access. Throws a finding unless the access is valid.
  const Region& check(const Thread& thread, const Access& access) {
    const auto address = reinterpret_cast<uint64_t>(access.address);
    Region& region = recent_[2 * thread.site + static_cast<uint32_t>(access.direction)];
    if (!region.holds(address, access.bytes)) region = find(thread, access);
    if ((address & (access.alignment - 1)) != 0) report_misalignment(thread, access, region);
    return region;
  }
  /// The same for an operand that must be in shared memory. Returns its offset.
  uint32_t check_shared(const Thread& thread, const Access& access);
  /// The same for one that must be in a buffer.
  void check_global(const Thread& thread, const Access& access);

 private:
  Region find(const Thread& thread, const Access& access);
  Region find_in_shared(const Thread& thread, const Access& access) const;
  Region find_in_heap(const Thread& thread, const Access& access);
  std::string name_of(const Region& region) const;
  std::string cite(const Thread& thread, const Access& access, const Region& near) const;
  [[noreturn]] void report_misalignment(const Thread& thread, const Access& access,
                                        const Region& region) const;

  const Launch& launch_;
  cpu::Memory arena_;  ///< The shared variables, between margins.
  std::vector<Region> shared_;
  std::vector<void*> addresses_;
  uint32_t shared_bytes_ = 0;
  /// What each site last read, and last wrote.
  std::vector<Region> recent_;
  /// The buffers among those, which stay in place even if the application frees them meanwhile.
  std::vector<std::shared_ptr<const Allocation>> buffers_;
};

}  // namespace tenon::check
