/// \file
/// What a faulty code generator would do, where the cpu target has no row to bind wrongly. This
/// header comes after the device library, so its macros change the kernels alone.
#pragma once

#include <type_traits>

#include <tenon/device/atomic.hpp>
#include <tenon/device/shared_memory.hpp>

namespace tenon {

#ifdef LOSE_BARRIERS
TN_INLINE void lost_barrier() {}
namespace warp {
using tenon::lost_barrier;
}
#define barrier lost_barrier
#endif

#ifdef UNSHARE
#undef TN_SHARED
#define TN_SHARED
#endif

#ifdef MISALIGN_SHARED
template <typename T>
TN_INLINE T* misaligned_shared() {
  return reinterpret_cast<T*>(dynamic_shared<u8>() + 16);
}
#define dynamic_shared misaligned_shared
#endif

#ifdef ADD_THEN_FETCH
template <typename T>
TN_INLINE T add_then_fetch(T* address, T value, auto... manner) {
  return atomic_add(address, value, manner...) + value;
}
#define atomic_add add_then_fetch
#endif

#ifdef SIGNED_MIN
template <typename T>
TN_INLINE T signed_min(T* address, T value, auto... manner) {
  using Signed = std::conditional_t<std::is_same_v<T, u32>, i32, T>;
  return atomic_min(reinterpret_cast<Signed*>(address), static_cast<Signed>(value), manner...);
}
#define atomic_min signed_min
#endif

}  // namespace tenon
