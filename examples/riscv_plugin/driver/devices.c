// What the chip is, for the runtime and for the compiler.
#include <string.h>

#include "driver/driver.h"

static const char* const clang_options[] = {"-target-abi", "lp64d", NULL};

static const tn_target rv64gc = {
    .size = sizeof rv64gc,
    .arch = "rv64gc",
    .capabilities = TN_CAN(F64) | TN_CAN(ATOMIC_64),
    .pointer_bits = 64,
    .warp_size = 1,
    .max_block_threads = 256,
    .max_shared_bytes = 64 << 10,
    .triple = "riscv64-unknown-elf",
    .cpu = "generic-rv64",
    .features = "+m,+a,+f,+d,+c",
    .clang_options = clang_options,
    .execution = TN_EXECUTION_LOOPS,
    .binary_format = TN_BINARY_SHARED_LIBRARY,
    .codegen_module = "riscv_codegen.so",
};

static tn_status find_target(const char* arch, const tn_target** target) {
  *target = &rv64gc;
  if (strcmp(arch, rv64gc.arch) == 0) return TN_OK;
  return host->fail(TN_ERROR_NOT_FOUND, 0, "the only target is `rv64gc`");
}

static char emulator_version[64];

static tn_status count(uint32_t* chips) {
  *chips = 1;
  return read_emulator_version(emulator_version, sizeof emulator_version);
}

static tn_status describe(uint32_t index, tn_device_info* info) {
  tn_device_info chip = {
      .size = info->size,
      .kind = TN_DEVICE_SOFTWARE,
      .name = "RISC-V core, emulated",
      .uuid = "tenon riscv 0",
      .capabilities = rv64gc.capabilities,
      .compute_units = 1,
      .memory_bytes = 256 << 20,
      .max_allocation_bytes = 256 << 20,
      .max_block = {256, 256, 64},
      .max_grid = {65535, 65535, 65535},
      .max_block_threads = rv64gc.max_block_threads,
      .max_shared_bytes = rv64gc.max_shared_bytes,
      .warp_size = rv64gc.warp_size,
  };
  strcpy(chip.arch, rv64gc.arch);
  strcpy(chip.driver_version, emulator_version);
  memcpy(info, &chip, info->size < sizeof chip ? info->size : sizeof chip);
  return TN_OK;
}

const tn_devices_table devices_table = {
    .size = sizeof devices_table,
    .count = count,
    .describe = describe,
    .open = power_on,
    .close = power_off,
};

const tn_intrinsics_table intrinsics_table = {
    .size = sizeof intrinsics_table,
    .describe_target = find_target,
};
