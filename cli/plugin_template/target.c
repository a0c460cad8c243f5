// How Tenon compiles for the chip. It is all data: <tenon/target.h> explains each field.
#include <string.h>

#include "driver.h"

// REPLACE: with your chip. One that runs threads in hardware takes TN_EXECUTION_THREADS, and lists
// in `.intrinsics` how it gives a thread's index, a barrier and a trap.
const tn_target target = {
    .size = sizeof(tn_target),
    .arch = "host",
#ifdef __aarch64__
    .triple = "aarch64-unknown-linux-gnu",
#else
    .triple = "x86_64-unknown-linux-gnu",
#endif
    .execution = TN_EXECUTION_LOOPS,  // The compiler turns a block's threads into loops.
    .binary_format = TN_BINARY_SHARED_LIBRARY,
    .capabilities = TN_CAN(F64) | TN_CAN(ATOMIC_64),
    .pointer_bits = 64,
    .warp_size = 1,
    .simd_bytes = 16,
    .simd_registers = 16,
    .max_block_threads = 1024,
    .max_shared_bytes = 256 << 10,
};

// It must work without the driver, so that any machine can compile for the chip.
static tn_status describe_target(const char* arch, const tn_target** described) {
  if (strcmp(arch, target.arch) != 0) {
    return host->fail(TN_ERROR_NOT_FOUND, 0, "the only target is `host`");
  }
  *described = &target;
  return TN_OK;
}

const tn_intrinsics_table intrinsics_table = {
    .size = sizeof(tn_intrinsics_table),
    .describe_target = describe_target,
};
