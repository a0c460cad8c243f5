/// \file
/// Shared memory as PTX instructions address it.
#pragma once

#include <tenon/device.hpp>

namespace tenon::nvidia {

/// The 32-bit address of a variable in this block's shared memory.
TN_INLINE u32 shared_address(const void* pointer) {
  using SharedPointer = const __attribute__((address_space(3))) void*;
  return static_cast<u32>(reinterpret_cast<u64>((SharedPointer)pointer));
}

}  // namespace tenon::nvidia
