/// \file
/// The target that the source is being compiled for, as constants.
#pragma once

#include <tenon/device/scalar.hpp>

// tenon-compile defines these from the plugin's target. Any other reader of the headers, such as an
// editor, sees a small CPU.
#ifndef TN_TARGET_WARP_SIZE
#define TN_TARGET_WARP_SIZE 1
#define TN_TARGET_SIMD_BYTES 16
#define TN_TARGET_SIMD_REGISTERS 16
#define TN_TARGET_MAX_BLOCK_THREADS 1024
#define TN_TARGET_MAX_SHARED_BYTES 65536
#define TN_TARGET_RUNS_AS_LOOPS 1
#define TN_TARGET_CAPABILITIES (TN_CAN(F64) | TN_CAN(ATOMIC_64))
#define TN_TARGET_INTRINSICS 1, 2, 3, 4, 5, 6, 7, 8
#endif

namespace tenon {

/// How many consecutive threads form a warp: a power of two from 1 to 64.
inline constexpr i32 warp_size = TN_TARGET_WARP_SIZE;

/// Something that a target may or may not be able to do.
enum class Capability : i32 {
#define TN_DECLARE_CAPABILITY(enumerator, name, bit, meaning) name = (bit),
  TN_CAPABILITIES(TN_DECLARE_CAPABILITY)
#undef TN_DECLARE_CAPABILITY
};

namespace target {

/// The size of one thread's vector register; 0 where threads are scalar.
inline constexpr i32 simd_bytes = TN_TARGET_SIMD_BYTES;
/// How many vector registers a thread has.
inline constexpr i32 simd_registers = TN_TARGET_SIMD_REGISTERS;
inline constexpr i32 max_block_threads = TN_TARGET_MAX_BLOCK_THREADS;
/// For one block, static plus dynamic.
inline constexpr i32 max_shared_bytes = TN_TARGET_MAX_SHARED_BYTES;
/// Whether one core runs a block's threads in turn, as on a CPU.
inline constexpr bool runs_as_loops = TN_TARGET_RUNS_AS_LOOPS != 0;

constexpr bool has(Capability capability) {
  return ((u64{TN_TARGET_CAPABILITIES} >> static_cast<i32>(capability)) & 1) != 0;
}

}  // namespace target
}  // namespace tenon
