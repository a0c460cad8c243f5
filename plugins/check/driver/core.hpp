/// \file
/// The parts that run and watch a block's threads. The asynchronous units are built on them.
#pragma once

#include "driver/races.hpp"

namespace tenon::check {

struct Core {
  Core(const Launch& of, Block& block, const Service* services)
      : launch{of},
        memory{of},
        scheduler{of, block, services, memory.variables()},
        ordering{of.block_threads()},
        races{of, memory, ordering} {}

  /// Ordering matters to nothing else, so a kernel without shared memory skips it.
  bool has_shared_memory() const { return memory.shared_bytes() != 0; }

  /// The range of an operand that must be in shared memory. Throws a finding unless it is valid.
  SharedRange check_shared(const Thread& thread, const MemoryMap::Access& access) {
    return {memory.check_shared(thread, access), static_cast<uint32_t>(access.bytes)};
  }

  const Launch& launch;
  MemoryMap memory;
  Scheduler scheduler;
  Ordering ordering;
  RaceDetector races;
};

}  // namespace tenon::check
