/// \file
/// `cp.async`: copies from global to shared memory that pass through no register.
#pragma once

#include <tenon/device/annotations.hpp>
#include <tenon/device/scalar.hpp>

namespace tenon::nvidia {

/// Caches in L2 alone, since the first level would only duplicate shared memory.
TN_INLINE void async_copy_16(void* shared, const void* global, i32 bytes) {
  using SharedPointer = __attribute__((address_space(3))) void*;
  using GlobalPointer = __attribute__((address_space(1))) const void*;
  __nvvm_cp_async_cg_shared_global_16((SharedPointer)shared, (GlobalPointer)global, bytes);
}

TN_INLINE void async_commit() { __nvvm_cp_async_commit_group(); }

/// The instruction takes only an immediate. With a constant `pending`, one case remains.
template <i32 Most = 7>
TN_INLINE void async_wait_up_to(i32 pending) {
  if constexpr (Most > 0) {
    if (pending < Most) return async_wait_up_to<Most - 1>(pending);
  }
  __nvvm_cp_async_wait_group(Most);
}

TN_INLINE void async_wait(i32 pending) { async_wait_up_to(pending); }

}  // namespace tenon::nvidia
