/// \file
/// What precedes a source that a vendor's own compiler gets. It does in C++ what tenon-compile
/// otherwise does to the IR.
#pragma once

#include <type_traits>

#include <tenon/device.hpp>

/// What marks a kernel's entry. The target's `main_header` may define it first.
#ifndef TN_ENTRY
#define TN_ENTRY __attribute__((visibility("default")))
#endif

// Only the kernel that the entry calls is generated.
#undef TN_KERNEL
#define TN_KERNEL TN_INLINE

namespace tenon::detail {

/// Clang takes a section to be read-only until it sees an initialised variable there, and would
/// drop stores to TN_SHARED variables outside functions. Nothing uses this one, so it takes no
/// room.
[[maybe_unused]] __attribute__((section("tenon.shared"))) static i32 shared_is_writable = 0;

/// Each thread stores the same value before it reads one.
TN_SHARED const tn_launch_header* running_header;

TN_INLINE const tn_launch_header& launch_header() { return *running_header; }

// C++ has only the widest scope, which serves for the others.
TN_INLINE void* with_scope(const volatile void* address, Scope /*scope*/) {
  return const_cast<void*>(address);
}
TN_INLINE void scoped_fence(Order order, Scope /*scope*/) {
  __atomic_thread_fence(static_cast<int>(order));
}

template <u32... Offsets>
struct ArgumentsAt {
  template <typename... Parameters>
  TN_INLINE static void pass_to(void (*kernel)(Parameters...), const tn_launch_header* header) {
    running_header = header;
    [[maybe_unused]] const u8* const block = reinterpret_cast<const u8*>(header);
    kernel(*reinterpret_cast<const std::remove_reference_t<Parameters>*>(block + Offsets)...);
  }
};

}  // namespace tenon::detail
