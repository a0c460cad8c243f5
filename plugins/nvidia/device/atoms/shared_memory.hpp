/// \file
/// Shared memory as the asynchronous instructions reach it.
#pragma once

#include <tenon/device.hpp>

namespace tenon::nvidia {

/// The 32-bit address of a variable in this block's shared memory.
TN_INLINE u32 shared_address(const void* pointer) {
  using SharedPointer = const __attribute__((address_space(3))) void*;
  return static_cast<u32>(reinterpret_cast<u64>((SharedPointer)pointer));
}

/// Lets the copy engine and `wgmma`, which reach shared memory by a path of their own, see this
/// thread's ordinary stores.
TN_INLINE void fence_async_proxy() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

}  // namespace tenon::nvidia
