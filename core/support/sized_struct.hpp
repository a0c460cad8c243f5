/// \file
/// Reading and writing the ABI's sized structs, which the other side may know shorter or longer.
#pragma once

#include <algorithm>
#include <cstring>

namespace tenon {

/// A copy at our own size, in which the fields that `theirs` lacks are zero.
template <typename Struct>
Struct read_sized(const Struct& theirs) {
  if (theirs.size == sizeof theirs) [[likely]] {
    return theirs;  // A copy of constant size, which needs no call.
  }
  Struct ours{};
  std::memcpy(&ours, &theirs, std::min<std::size_t>(theirs.size, sizeof ours));
  ours.size = sizeof ours;
  return ours;
}

/// Fills as much of `theirs` as both sides know.
template <typename Struct>
void write_sized(Struct& theirs, Struct ours) {
  ours.size = theirs.size;
  std::memcpy(&theirs, &ours, std::min<std::size_t>(theirs.size, sizeof ours));
}

}  // namespace tenon
