/// \file
/// Allocations, and the copies and fills between them.
#pragma once

#include <cstdint>

#include <tenon/plugin.h>

#include "driver/streams.hpp"

namespace tenon::nvidia {

struct Allocation {
  /// `ownership` is an address to borrow, or the function that will free one.
  Allocation(const Device& device, const auto& ownership)
      : address{device, ownership}, pinned{device, api.host_free} {}

  Resource<cuda::Address> address;  ///< Borrowed, for pinned and imported memory.
  Resource<void*> pinned;           ///< Null for device memory.

  cuda::Address at(std::uint64_t offset) const { return address.get() + offset; }
};

tn_allocation_info allocate(const Device& device, tn_memory_kind kind, std::uint64_t size);
tn_allocation_info import_memory(const Device& device, std::uint64_t address, std::uint64_t size);
void free_allocation(const Device& device, const Allocation& allocation);

/// All GPUs and the host share one address space, so this copies between any two of them.
void copy(const Stream& stream, const Allocation& to, std::uint64_t to_offset,
          const Allocation& from, std::uint64_t from_offset, std::uint64_t size);
void copy_rows(const Stream& stream, const Allocation& to, std::uint64_t to_offset,
               const Allocation& from, std::uint64_t from_offset, const tn_rows& rows);
void fill(const Stream& stream, const Allocation& to, std::uint64_t offset, std::uint64_t size,
          std::uint32_t pattern, std::uint32_t width);

}  // namespace tenon::nvidia
