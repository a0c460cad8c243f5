/// \file
/// A device's memory, and what kernels may know of it.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>

#include "driver/memory.hpp"

namespace tenon::check {

/// A buffer between two margins, so that a stray access lands in no other buffer.
struct Allocation {
  Allocation(uint64_t size, bool kernels_reach_it);

  uint64_t address() const { return reinterpret_cast<uint64_t>(storage.data()) + margin; }

  const uint64_t bytes;
  const uint64_t margin;
  const cpu::Memory storage;
  const bool is_reachable;
  std::atomic<bool> is_freed = false;
};

/// Any thread may use it.
class Heap {
 public:
  Allocation& allocate(uint64_t bytes, bool kernels_reach_it);
  /// Keeps the addresses out of use for a while, so that an access to them is still understood.
  void free(Allocation& allocation);

  /// The allocation, live or lately freed, whose bytes or margins hold the address. Null if none.
  std::shared_ptr<const Allocation> find(uint64_t address) const;

 private:
  void forget_freed(uint64_t bytes_to_keep);

  mutable std::mutex mutex_;
  std::map<uint64_t, std::shared_ptr<Allocation>> allocations_;  ///< By where their storage starts.
  std::deque<const Allocation*> freed_;                          ///< Oldest first.
  uint64_t freed_bytes_ = 0;
};

}  // namespace tenon::check
