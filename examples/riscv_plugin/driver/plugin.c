// The plugin's entry.
#include <stdio.h>

#include "driver/driver.h"

const tn_host* host;

tn_status out_of_memory(const char* whose) {
  char message[64];
  snprintf(message, sizeof message, "%s is out of memory", whose);
  return host->fail(TN_ERROR_OUT_OF_MEMORY, 0, message);
}

const tn_plugin* tn_plugin_entry(const tn_host* given) {
  // Prints go to the chip's memory, and Tenon copies them out at each synchronisation.
  static const tn_printf_table printf_table = {.size = sizeof printf_table};
  static const tn_plugin plugin = {
      .size = sizeof plugin,
      .abi_major = TN_ABI_MAJOR,
      .abi_minor = TN_ABI_MINOR,
      .devices = &devices_table,
      .intrinsics = &intrinsics_table,
      .launch = &launch_table,
      .memory = &memory_table,
      .printf = &printf_table,
  };
  host = given;
  return &plugin;
}
