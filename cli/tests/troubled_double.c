// A test double: the plugin template behind another entry, which has the trouble that the file's
// name says. `libtenon_bare.so` has memory alone; with any unknown name it has no trouble.
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <tenon/plugin.h>

#define tn_plugin_entry template_entry
#include "../plugin_template/plugin.c"
#undef tn_plugin_entry

static int is_named(const char* name) {
  Dl_info library;
  dladdr(&host, &library);
  char file[64];
  snprintf(file, sizeof file, "/libtenon_%s.so", name);
  return strstr(library.dli_fname, file) != NULL;
}

static void hang(void) {
  for (;;) pause();
}

__attribute__((constructor)) static void on_load(void) {
  if (is_named("crash_on_load") || is_named("cpu")) raise(SIGSEGV);
  if (is_named("hang_on_load")) hang();
  if (is_named("noisy")) puts("a driver's banner");
}

static tn_status troubled_count(uint32_t* count) {
  if (is_named("hang_in_count")) hang();
  if (is_named("exit_in_count")) exit(0);
  if (is_named("abort_in_count")) {
    fputs("the firmware\nis missing\n", stderr);
    abort();
  }
  return devices_table.count(count);
}

static tn_status troubled_describe(uint32_t index, tn_device_info* info) {
  if (is_named("crash_in_describe")) raise(SIGSEGV);
  const tn_status status = devices_table.describe(index, info);
  if (is_named("bare")) info->arch[0] = '\0';
  if (is_named("bare") || is_named("no_launch")) info->kind = TN_DEVICE_DISCRETE;
  return status;
}

static tn_status short_copy(tn_plugin_stream stream, tn_plugin_allocation to, uint64_t to_offset,
                            tn_plugin_allocation from, uint64_t from_offset, uint64_t size) {
  return memory_table.copy(stream, to, to_offset, from, from_offset, size - 1);
}

const tn_plugin* tn_plugin_entry(const tn_host* services) {
  static tn_devices_table devices;
  static tn_memory_table memory;
  static tn_launch_table launching;
  static const tn_intrinsics_table no_intrinsics = {.size = sizeof no_intrinsics};
  static tn_plugin troubled;
  troubled = *template_entry(services);
  devices = devices_table;
  memory = memory_table;
  launching = launch_table;
  troubled.devices = &devices;
  troubled.memory = &memory;
  troubled.launch = &launching;

  devices.count = troubled_count;
  devices.describe = troubled_describe;
  if (is_named("future")) troubled.abi_major += 1;
  if (is_named("hollow")) troubled.launch = NULL;
  if (is_named("no_launch") || is_named("short_copy")) launching.launch = NULL;
  if (is_named("short_copy")) memory.copy = short_copy;
  if (is_named("bare")) {
    launching = (tn_launch_table){.size = sizeof launching};
    troubled.intrinsics = &no_intrinsics;
  }
  return &troubled;
}
