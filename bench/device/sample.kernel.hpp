/// \file
/// The benchmarks' random data, which both the device and the host can work out from an index.
#pragma once

#include <stdint.h>

namespace tenon::bench {

/// An odd multiple of 1/256 between -1 and 1. It is exact in bf16, and so are long sums in f32.
constexpr float sample(uint64_t index) {
  const uint64_t mixed = (index + 1) * 0x9E3779B97F4A7C15;
  const auto byte = static_cast<int>((mixed ^ (mixed >> 29)) * 0xBF58476D1CE4E5B9 >> 56);
  return static_cast<float>(2 * byte - 255) / 256;
}

}  // namespace tenon::bench
