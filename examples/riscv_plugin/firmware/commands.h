// What the driver says to the firmware. Each command gets one 64-bit reply, after any payload.
#pragma once

#include <stdint.h>

enum {
  CHIP_ALLOCATE,  ///< Replies with the address of `size` new bytes, or with 0.
  CHIP_FREE,      ///< Frees the `size` bytes at `to`.
  CHIP_WRITE,     ///< The driver sends `size` bytes, which go to `to`.
  CHIP_READ,      ///< The firmware sends the `size` bytes at `from`.
  CHIP_MOVE,      ///< Copies `size` bytes within the chip.
  CHIP_RUN,       ///< The driver sends `size` bytes of arguments. Replies with a tn_block_status.
};

/// The reply to CHIP_RUN when there is no room for the scratch areas.
#define CHIP_NO_MEMORY UINT64_MAX

typedef struct chip_command {
  uint64_t operation;
  uint64_t to, from, size;
  // For CHIP_RUN.
  uint64_t entry, blocks;
  uint64_t static_shared_bytes, dynamic_shared_bytes, thread_state_bytes;
} chip_command;
