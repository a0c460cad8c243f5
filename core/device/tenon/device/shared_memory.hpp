/// \file
/// Shared memory whose size is chosen at launch. For a fixed size, see TN_SHARED.
#pragma once

#include <tenon/device/annotations.hpp>
#include <tenon/device/intrinsics.hpp>

namespace tenon {

inline constexpr i32 dynamic_shared_alignment = 128;

namespace detail {
alignas(dynamic_shared_alignment) extern u8 dynamic_shared_start[] __asm__("tenon_dynamic_shared");
}

/// The block's dynamic shared memory: uninitialised, and at the same address for every `T`. It is
/// aligned to `dynamic_shared_alignment`; for more, launch with some to spare and round up.
template <typename T = u8>
TN_INLINE T* dynamic_shared() {
  static_assert(alignof(T) <= dynamic_shared_alignment,
                "dynamic shared memory is aligned to 128: ask for bytes and round the address up");
  return reinterpret_cast<T*>(detail::dynamic_shared_start);
}

/// How many bytes of it the launch asked for.
TN_INLINE i32 dynamic_shared_bytes() {
  return static_cast<i32>(detail::launch_header().shared_bytes);
}

}  // namespace tenon
