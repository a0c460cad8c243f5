/// \file
/// Defects in the memory table.
#include <algorithm>
#include <chrono>
#include <csignal>
#include <map>
#include <thread>

#include "variant.hpp"

namespace tenon::faulty {
namespace {

struct Copy {
  tn_plugin_stream stream;
  uint64_t to_offset, from_offset, size;
};

template <auto Edit>
void edit_copies(Double& it) {
  it.memory.copy = [](auto stream, auto to, auto to_offset, auto from, auto from_offset,
                      auto size) {
    Copy copy{stream, to_offset, from_offset, size};
    Edit(copy);
    if (copy.size == 0) return TN_OK;
    return good.memory.copy(copy.stream, to, copy.to_offset, from, copy.from_offset, copy.size);
  };
}

struct Fill {
  tn_plugin_stream stream;
  uint64_t offset, size;
  uint32_t pattern, width;
};

template <auto Edit>
void edit_fills(Double& it) {
  it.memory.fill = [](auto stream, auto to, auto offset, auto size, auto pattern, auto width) {
    Fill fill{stream, offset, size, pattern, width};
    Edit(fill);
    if (fill.size == 0) return TN_OK;
    return good.memory.fill(fill.stream, to, fill.offset, fill.size, fill.pattern, fill.width);
  };
}

template <auto Edit>
void edit_rows(Double& it) {
  it.memory.copy_rows = [](auto stream, auto to, auto to_offset, auto from, auto from_offset,
                           auto* given) {
    tn_rows rows = *given;
    Edit(rows);
    return good.memory.copy_rows(stream, to, to_offset, from, from_offset, &rows);
  };
}

template <auto Edit>
void edit_allocations(Double& it) {
  it.memory.allocate = [](auto device, auto kind, auto size, auto* allocation) {
    const tn_status status = good.memory.allocate(device, kind, size, allocation);
    Edit(kind, *allocation);
    return status;
  };
}

/// An allocator that hands out a block again while it is still in use.
void allocate_twice(Double& it) {
  it.memory.free = [](auto...) {};
  it.memory.allocate = [](auto device, auto kind, auto size, auto* allocation) {
    static std::map<uint64_t, tn_allocation_info> given;
    if (kind == TN_MEMORY_DEVICE && given.contains(size)) return *allocation = given[size], TN_OK;
    const tn_status status = good.memory.allocate(device, kind, size, allocation);
    if (kind == TN_MEMORY_DEVICE && size > 1'000'000) given[size] = *allocation;
    return status;
  };
}

constexpr Variant memory_variants[] = {
    {"address_aligned_to_16", "memory.alignment",
     edit_allocations<[](tn_memory_kind, tn_allocation_info& given) {
       given.device_address += 16;
     }>},
    {"allocation_given_twice", "memory.distinct", allocate_twice},
    {"pinned_memory_not_mapped", "access.mapped_memory",
     edit_allocations<[](tn_memory_kind kind, tn_allocation_info& given) {
       if (kind == TN_MEMORY_PINNED) given.device_address = 0;
     }>},
    {"copy_one_byte_short", "memory.round_trip", edit_copies<[](Copy& copy) { --copy.size; }>},
    {"copy_whole_words", "memory.copy_small",
     edit_copies<[](Copy& copy) { copy.size = (copy.size + 3) / 4 * 4; }>},
    {"copy_source_aligned_down", "memory.copy_small",
     edit_copies<[](Copy& copy) { copy.from_offset &= ~uint64_t{3}; }>},
    {"copy_stops_at_4_mib", "memory.copy_large",
     edit_copies<[](Copy& copy) { copy.size = std::min<uint64_t>(copy.size, 4 << 20); }>},
    {"copy_offset_32_bits", "access.past_2_32_bytes",
     edit_copies<[](Copy& copy) { copy.from_offset &= UINT32_MAX; }>},
    {"copy_offset_31_bits", "access.past_2_31_bytes",
     edit_copies<[](Copy& copy) { copy.from_offset &= INT32_MAX; }>},
    {"peer_copy_ignores_offset", "memory.peer",
     [](Double& it) {
       add_twin(it);
       it.memory.copy_peer = [](auto stream, auto to, auto to_offset, auto from, auto from_offset,
                                auto size) {
         return good.memory.copy(stream, to, to_offset, from, from_offset / 256 * 256, size);
       };
     }},
    {"fill_size_32_bits", "memory.fill_past_2_32_bytes",
     edit_fills<[](Fill& fill) { fill.size &= UINT32_MAX; }>},
    {"small_copy_out_of_order", "streams.transfers_after_kernel", edit_copies<[](Copy& copy) {
       if (copy.size == 4) copy.stream = stray_stream();
     }>},
    {"fill_low_byte_only", "memory.fill", edit_fills<[](Fill& fill) { fill.width = 1; }>},
    {"fill_whole_words", "memory.fill", edit_fills<[](Fill& fill) { fill.size &= ~uint64_t{3}; }>},
    {"fill_count_16_bits", "memory.fill",
     edit_fills<[](Fill& fill) { fill.size = (fill.size / fill.width & 0xFFFF) * fill.width; }>},
    {"fill_skips_zero", "memory.fill", edit_fills<[](Fill& fill) {
       if (fill.pattern == 0) fill.size = 0;
     }>},
    {"fill_out_of_order", "streams.transfers_after_kernel",
     edit_fills<[](Fill& fill) { fill.stream = stray_stream(); }>},
    {"rows_one_pitch", "memory.copy_rows", edit_rows<[](tn_rows& rows) {
       rows.to_pitch = rows.from_pitch = std::min(rows.to_pitch, rows.from_pitch);
     }>},
    {"rows_pitch_16_bits", "memory.copy_rows",
     edit_rows<[](tn_rows& rows) { rows.to_pitch &= 0xFFFF; }>},
    {"rows_pitch_32_bits", "memory.rows_past_2_32_bytes",
     edit_rows<[](tn_rows& rows) { rows.to_pitch &= UINT32_MAX; }>},
    {"rows_crash", "memory.copy_rows", edit_rows<[](tn_rows& rows) {
       if (rows.bytes == 1) std::raise(SIGSEGV);
     }>},
    {"rows_hang", "memory.copy_rows", edit_rows<[](tn_rows& rows) {
       if (rows.bytes == 1) std::this_thread::sleep_for(std::chrono::hours{1});
     }>},
    {"rows_exit_quietly", "memory.copy_rows", edit_rows<[](tn_rows& rows) {
       if (rows.bytes == 1) std::_Exit(EXIT_SUCCESS);
     }>},
    {"rows_lose_the_device", "memory.copy_rows",
     [](Double& it) {
       it.memory.copy_rows = [](auto...) {
         return host->fail(TN_ERROR_DEVICE_LOST, 719, "it fell off the bus");
       };
     }},
    {"copy_unsupported", "memory.round_trip",
     [](Double& it) {
       it.memory.copy = [](auto...) {
         return host->fail(TN_ERROR_UNSUPPORTED, 0, "not written yet");
       };
     }},
    {"import_aligned_down", "memory.import",
     [](Double& it) {
       it.memory.import_memory = [](auto device, auto address, auto size, auto* allocation) {
         const tn_status status =
             good.memory.import_memory(device, address / 16 * 16, size, allocation);
         allocation->device_address = address;
         return status;
       };
     }},
};

}  // namespace

const std::span<const Variant> memory_defects = memory_variants;

}  // namespace tenon::faulty
