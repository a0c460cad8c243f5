/// \file
/// How much a run may ask of a slow device, such as a simulator.
#pragma once

#include <cstdint>

namespace tenon::conformance {

struct Limits {
  static constexpr std::uint64_t least_size = 4096;

  /// After which a case counts as hung.
  std::uint64_t seconds = 30;
  /// The most threads, rounds of a loop or bytes for a case that is large on purpose. 0 is no
  /// limit.
  std::uint64_t size = 0;

  /// From `TENON_CONFORM_TIMEOUT` and `TENON_CONFORM_MAX_SIZE`. Throws if either makes no sense.
  static Limits from_environment();
};

}  // namespace tenon::conformance
