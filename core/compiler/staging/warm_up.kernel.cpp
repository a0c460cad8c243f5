/// \file
/// Compiling this makes everything that tenon-compile keeps for a target: the precompiled header
/// and, through a copy of unknown length, the helper functions.

#include <tenon/device.hpp>

TN_KERNEL void warm_up(void* to, const void* from, tenon::u64 bytes) {
  __builtin_memcpy(to, from, bytes);
}
