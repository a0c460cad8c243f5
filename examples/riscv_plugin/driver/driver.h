// What the driver's files share.
#pragma once

#include <tenon/plugin.h>

#include "firmware/commands.h"

extern const tn_host* host;
extern const tn_devices_table devices_table;
extern const tn_memory_table memory_table;
extern const tn_launch_table launch_table;
extern const tn_intrinsics_table intrinsics_table;

tn_status out_of_memory(const char* whose);

/// The chip finishes each command before it replies, so a stream holds no work.
struct tn_plugin_stream_s {
  tn_plugin_device chip;
  _Atomic uint64_t fault;  ///< The `tn_block_status` that the next synchronisation reports.
};

// ---- chip.c: the emulator, and the link to it ---------------------------------------------------

tn_status read_emulator_version(char* version, int capacity);
tn_status power_on(uint32_t index, tn_plugin_device* chip);
void power_off(tn_plugin_device chip);

/// Sends a command, moves its `payload` if it has one, and waits. `reply` may be NULL.
tn_status ask(tn_plugin_device chip, chip_command command, void* payload, uint64_t* reply);
tn_status allocate_on_chip(tn_plugin_device chip, uint64_t size, uint64_t* address);
void free_on_chip(tn_plugin_device chip, uint64_t address, uint64_t size);

// ---- loader.c -----------------------------------------------------------------------------------

/// A binary in the chip's memory.
typedef struct chip_program {
  uint64_t address, size;
  uint64_t entry;
} chip_program;

tn_status load_program(tn_plugin_device chip, const tn_binary* binary, chip_program* program);
