/// \file
/// Moving bytes: the checks before a plugin's memory calls, the fallbacks for its optional ones,
/// and the staging of ordinary host memory. tenon.h gives the contracts.
#pragma once

#include <span>

#include "core/runtime/buffer.hpp"
#include "core/runtime/stream.hpp"

namespace tenon::runtime {

/// A position in a buffer.
struct Place {
  Buffer& buffer;
  std::uint64_t offset = 0;

  Place operator+(std::uint64_t bytes) const { return {buffer, offset + bytes}; }
};

void copy(Stream& stream, Place to, Place from, std::uint64_t size);
void copy_rows(Stream& stream, Place to, Place from, const tn_rows& rows);
void upload(Stream& stream, Place to, std::span<const std::byte> from);
void download(Stream& stream, std::span<std::byte> to, Place from);
void fill(Stream& stream, Place to, std::uint64_t size, std::span<const std::byte> pattern);

void* map(Stream& stream, Buffer& buffer, tn_access access);
void unmap(Stream& stream, Buffer& buffer);

}  // namespace tenon::runtime
