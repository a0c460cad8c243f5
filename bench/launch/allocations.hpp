/// \file
/// Counts allocations, by replacing `operator new` for the program and all that it loads.
#pragma once

#include <cstdint>

namespace tenon::bench {

/// Since the program started, on all threads.
std::uint64_t allocation_count();

}  // namespace tenon::bench
