/// \file
/// Typed buffers. Counts and offsets are in elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include <tenon/host/device.hpp>

namespace tenon {

/// `Buffer<std::byte>` is untyped: it suits any pointer parameter.
template <typename T = std::byte>
class Buffer : public Handle<tn_buffer> {
  static_assert(std::is_trivially_copyable_v<T>, "a buffer's elements are copied as bytes");

 public:
  using Handle::Handle;

  /// Uninitialised elements.
  Buffer(const Device& device, std::uint64_t count, tn_memory_kind kind = TN_MEMORY_DEVICE) {
    check(tn_buffer_create(device.get(), kind, bytes_for(count), out()));
  }

  /// Wraps the application's own device memory without owning it.
  static Buffer wrap(const Device& device, T* pointer, std::uint64_t count) {
    Buffer buffer;
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    check(tn_buffer_wrap(device.get(), address, bytes_for(count), buffer.out()));
    return buffer;
  }

  Device device() const { return Device{tn_buffer_device(get())}; }
  std::uint64_t size() const { return size_bytes() / sizeof(T); }
  std::uint64_t size_bytes() const { return tn_buffer_size(get()); }
  /// What kernels use as a pointer to it.
  std::uint64_t address() const { return tn_buffer_address(get()); }
  /// The same, for a struct that a kernel reads. The host must not follow it.
  T* device_pointer() const { return reinterpret_cast<T*>(address()); }
  /// Null where the host cannot see it. Pinned memory always has one.
  T* host_pointer() const { return static_cast<T*>(tn_buffer_host_pointer(get())); }

  Buffer view(std::uint64_t offset, std::uint64_t count) const {
    Buffer part;
    check(tn_buffer_view(get(), bytes_for(offset), bytes_for(count), part.out()));
    return part;
  }

  /// The same bytes as other elements.
  template <typename Other>
  Buffer<Other> as() const {
    return Buffer<Other>{get()};
  }

  /// The size of `count` elements, which must not overflow.
  static std::uint64_t bytes_for(std::uint64_t count) {
    if (count > UINT64_MAX / sizeof(T)) {
      throw Error{TN_ERROR_INVALID_ARGUMENT,
                  std::to_string(count) + " elements have more bytes than 64 bits can count"};
    }
    return count * sizeof(T);
  }
};

}  // namespace tenon
