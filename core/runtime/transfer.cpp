#include "core/runtime/transfer.hpp"

#include <algorithm>
#include <cstring>

#include "core/support/text.hpp"

namespace tenon::runtime {
namespace {

/// Host memory passes through pinned buffers of this size, a bounded number of them at once.
constexpr std::uint64_t staging_bytes = 4 << 20;
constexpr std::uint64_t staged_bytes_in_flight = 8 * staging_bytes;

tn_plugin_allocation allocation_of(Place place) { return place.buffer.allocation(); }
std::uint64_t offset_of(Place place) { return place.buffer.allocation_offset() + place.offset; }

/// A number by which two places on one device can be compared, even if one was wrapped.
std::uint64_t position_of(Place place) {
  const std::uint64_t address = place.buffer.address();
  const auto host_address = reinterpret_cast<std::uintptr_t>(place.buffer.host_pointer());
  return (address != 0 ? address : host_address) + place.offset;
}

bool overlap(Place left, std::uint64_t left_size, Place right, std::uint64_t right_size) {
  const bool comparable = &left.buffer.device() == &right.buffer.device() &&
                          (left.buffer.address() == 0) == (right.buffer.address() == 0);
  return comparable && position_of(left) < position_of(right) + right_size &&
         position_of(right) < position_of(left) + left_size;
}

[[noreturn]] void fail_on_overlap() {
  fail(TN_ERROR_INVALID_ARGUMENT,
       "the source and the destination overlap: copy through a third buffer");
}

void check_place(const Stream& stream, Place place, std::uint64_t size, std::string_view role) {
  check_same_device(place.buffer.device(), stream.device(), role);
  place.buffer.check_range(place.offset, size, role);
}

/// The arguments are checked, and `size` is not 0.
void queue_copy(Stream& stream, Place to, Place from, std::uint64_t size) {
  stream.queue().submit([&](tn_plugin_stream handle) {
    return stream.device().tables().memory.copy(handle, allocation_of(to), offset_of(to),
                                                allocation_of(from), offset_of(from), size);
  });
}

Ref<Buffer> make_staging(const Stream& stream, std::uint64_t size) {
  return make<Buffer>(stream.device(), TN_MEMORY_PINNED, size);
}

void wait_quietly(Stream& stream) { stream.queue().wait(stream.queue().latest_unfinished()); }

void copy_through_host(Stream& stream, Place to, Place from, std::uint64_t size) {
  const bool outward = &from.buffer.device() == &stream.device();
  const auto other = make<Stream>((outward ? to : from).buffer.device());
  stream.synchronize();
  std::vector<std::byte> bounce(std::min(size, staged_bytes_in_flight));
  for (std::uint64_t done = 0; done < size; done += bounce.size()) {
    bounce.resize(std::min<std::uint64_t>(bounce.size(), size - done));
    download(outward ? stream : *other, bounce, from + done);
    upload(outward ? *other : stream, to + done, bounce);
  }
  other->synchronize();
}

void copy_between_devices(Stream& stream, Place to, Place from, std::uint64_t size) {
  Device& device = stream.device();
  Buffer& guest = &to.buffer.device() == &device ? from.buffer : to.buffer;
  const auto copy_peer = device.tables().memory.copy_peer;
  const bool queued = copy_peer != nullptr && &guest.device().plugin() == &device.plugin() &&
                      stream.queue().offer([&](tn_plugin_stream handle) {
                        return copy_peer(handle, allocation_of(to), offset_of(to),
                                         allocation_of(from), offset_of(from), size);
                      });
  if (queued) return stream.keep_alive(guest);
  copy_through_host(stream, to, from, size);
}

/// From the first byte of the first row to the last of the last.
std::uint64_t extent_of(const tn_rows& rows, std::uint64_t pitch) {
  if (pitch < rows.bytes) {
    fail(TN_ERROR_INVALID_ARGUMENT, "a pitch of {} is less than a row of {} bytes", pitch,
         rows.bytes);
  }
  if (rows.count - 1 > (UINT64_MAX - rows.bytes) / pitch) return UINT64_MAX;
  return (rows.count - 1) * pitch + rows.bytes;
}

/// Rows may interleave, as two groups of columns of one matrix do.
bool rows_overlap(Place to, Place from, const tn_rows& rows) {
  std::uint64_t to_row = 0;
  std::uint64_t from_row = 0;
  while (to_row < rows.count && from_row < rows.count) {
    const Place written = to + to_row * rows.to_pitch;
    const Place read = from + from_row * rows.from_pitch;
    if (overlap(written, rows.bytes, read, rows.bytes)) return true;
    ++(position_of(written) < position_of(read) ? to_row : from_row);
  }
  return false;
}

/// The shortest of 1, 2 and 4 bytes that repeats to make `pattern`, or 0.
std::uint32_t word_period(std::span<const std::byte> pattern) {
  for (const std::uint32_t width : {1, 2, 4}) {
    if (pattern.size() % width != 0) break;
    if (std::equal(pattern.begin() + width, pattern.end(), pattern.begin())) return width;
  }
  return 0;
}

bool offer_fill(Stream& stream, Place to, std::uint64_t size, std::span<const std::byte> pattern) {
  const auto plugin_fill = stream.device().tables().memory.fill;
  const std::uint32_t width = word_period(pattern);
  if (plugin_fill == nullptr || width == 0 || position_of(to) % width != 0) return false;
  std::uint32_t word = 0;
  std::memcpy(&word, pattern.data(), width);
  return stream.queue().offer([&](tn_plugin_stream handle) {
    return plugin_fill(handle, allocation_of(to), offset_of(to), size, word, width);
  });
}

/// Uploads a seed, and doubles it on the device.
void fill_by_copies(Stream& stream, Place to, std::uint64_t size,
                    std::span<const std::byte> pattern) {
  constexpr std::uint64_t seed_bytes = 64 << 10;
  std::vector<std::byte> seed;
  while (seed.size() < std::min(size, seed_bytes)) {
    seed.insert(seed.end(), pattern.begin(), pattern.end());
  }
  upload(stream, to, seed);
  for (std::uint64_t done = seed.size(); done < size; done *= 2) {
    queue_copy(stream, to + done, to, std::min(done, size - done));
  }
}

}  // namespace

void copy(Stream& stream, Place to, Place from, std::uint64_t size) {
  to.buffer.check_range(to.offset, size, "the destination");
  from.buffer.check_range(from.offset, size, "the source");
  if (&from.buffer.device() != &stream.device()) check_place(stream, to, size, "the destination");
  if (size == 0) return;
  if (&to.buffer.device() != &from.buffer.device()) {
    return copy_between_devices(stream, to, from, size);
  }
  if (overlap(to, size, from, size)) fail_on_overlap();
  queue_copy(stream, to, from, size);
}

void copy_rows(Stream& stream, Place to, Place from, const tn_rows& rows) {
  if (rows.bytes == 0 || rows.count == 0) return;
  const std::uint64_t to_extent = extent_of(rows, rows.to_pitch);
  const std::uint64_t from_extent = extent_of(rows, rows.from_pitch);
  check_place(stream, to, to_extent, "the destination");
  check_place(stream, from, from_extent, "the source");
  if (overlap(to, to_extent, from, from_extent) && rows_overlap(to, from, rows)) fail_on_overlap();

  const auto plugin_copy = stream.device().tables().memory.copy_rows;
  const bool queued = plugin_copy != nullptr && stream.queue().offer([&](tn_plugin_stream handle) {
    return plugin_copy(handle, allocation_of(to), offset_of(to), allocation_of(from),
                       offset_of(from), &rows);
  });
  if (queued) return;
  for (std::uint64_t row = 0; row < rows.count; ++row) {
    queue_copy(stream, to + row * rows.to_pitch, from + row * rows.from_pitch, rows.bytes);
  }
}

void upload(Stream& stream, Place to, std::span<const std::byte> from) {
  check_place(stream, to, from.size(), "the destination");
  if (from.size() > staging_bytes && to.buffer.host_pointer() != nullptr) {
    wait_quietly(stream);
    stream.device().check_not_lost();
    std::memmove(to.buffer.host_pointer() + to.offset, from.data(), from.size());
    return;
  }
  for (std::uint64_t done = 0; done < from.size(); done += staging_bytes) {
    if (done != 0 && done % staged_bytes_in_flight == 0) wait_quietly(stream);
    const auto staging = make_staging(stream, std::min(staging_bytes, from.size() - done));
    std::memcpy(staging->host_pointer(), &from[done], staging->size());
    queue_copy(stream, to + done, {*staging}, staging->size());
  }
}

void download(Stream& stream, std::span<std::byte> to, Place from) {
  check_place(stream, from, to.size(), "the source");
  if (to.empty() || from.buffer.host_pointer() != nullptr) {
    stream.synchronize();
    if (!to.empty()) std::memmove(to.data(), from.buffer.host_pointer() + from.offset, to.size());
    return;
  }
  const auto staging = make_staging(stream, std::min<std::uint64_t>(staging_bytes, to.size()));
  for (std::uint64_t done = 0; done < to.size(); done += staging_bytes) {
    const std::uint64_t size = std::min(staging_bytes, to.size() - done);
    queue_copy(stream, {*staging}, from + done, size);
    stream.synchronize();
    std::memcpy(&to[done], staging->host_pointer(), size);
  }
}

void fill(Stream& stream, Place to, std::uint64_t size, std::span<const std::byte> pattern) {
  check_place(stream, to, size, "the fill");
  if (pattern.empty() || size % pattern.size() != 0) {
    fail(TN_ERROR_INVALID_ARGUMENT, "a pattern of {} bytes does not divide a fill of {}",
         pattern.size(), size);
  }
  if (size != 0 && !offer_fill(stream, to, size, pattern))
    fill_by_copies(stream, to, size, pattern);
}

void* map(Stream& stream, Buffer& buffer, tn_access access) {
  check_same_device(buffer.device(), stream.device(), "the buffer");
  if (access < TN_ACCESS_READ || access > TN_ACCESS_READ_WRITE) {
    fail(TN_ERROR_INVALID_ARGUMENT, "{} is no kind of access", std::int32_t{access});
  }
  const std::scoped_lock lock{buffer.mapping.mutex};
  if (buffer.mapping.access != 0) {
    fail(TN_ERROR_INVALID_ARGUMENT, "the buffer is mapped already: unmap it, or map a view of it");
  }
  Ref<Buffer> shadow;
  if (buffer.host_pointer() == nullptr) {
    shadow = make_staging(stream, buffer.size());
    if ((access & TN_ACCESS_READ) != 0) copy(stream, {*shadow}, {buffer}, buffer.size());
  }
  stream.synchronize();
  buffer.mapping.access = access;
  buffer.mapping.copy = shadow;
  return (shadow ? *shadow : buffer).host_pointer();
}

void unmap(Stream& stream, Buffer& buffer) {
  const std::scoped_lock lock{buffer.mapping.mutex};
  if (buffer.mapping.access == 0) fail(TN_ERROR_INVALID_ARGUMENT, "the buffer is not mapped");
  if (buffer.mapping.copy && (buffer.mapping.access & TN_ACCESS_WRITE) != 0) {
    copy(stream, {buffer}, {*buffer.mapping.copy}, buffer.size());
  }
  buffer.mapping.access = {};
  buffer.mapping.copy = {};
}

}  // namespace tenon::runtime
