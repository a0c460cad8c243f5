/// \file
/// Kernel arguments whose layouts have tripped runtimes, as the host and the device both see them.
#pragma once

#include <cstdint>

namespace tenon::conformance {

struct TailPadded {
  std::int32_t number;
  std::int8_t letter;
};

template <int Count, int Alignment>
struct alignas(Alignment) Words {
  std::uint32_t words[Count];
};

using WideWords = Words<64, 16>;
using AlignedWords = Words<32, 128>;
/// With the hidden header and one pointer, this is within 64 bytes of the largest argument block.
using LargestWords = Words<1000, 4>;

/// Fields at every alignment, with padding between them and inside the nested ones.
struct Nested {
  std::uint8_t bytes[3];
  TailPadded pair[2];
  std::uint16_t half;
  std::uint64_t wide;
};

struct Empty {};

template <int Count>
struct Bytes {
  std::uint8_t bytes[Count];
};

/// Device addresses that no parameter reveals. `through` points to the address of the output.
struct HiddenAddresses {
  std::int8_t padding;
  std::uint64_t from;
  std::uint64_t through;
};

}  // namespace tenon::conformance
