// The one function that a plugin exports, and the tables that it hands to Tenon.
#include "driver.h"

const tn_host* host;

static const tn_launch_table launch_table = {
    .size = sizeof(tn_launch_table),
    .load_kernel = load_kernel,
    .unload_kernel = unload_kernel,
    .launch = launch,
    .create_stream = create_stream,
    .destroy_stream = destroy_stream,
    .synchronize_stream = synchronize_stream,
    .create_event = create_event,
    .destroy_event = destroy_event,
    .record_event = record_event,
    .wait_event = wait_event,
    .query_event = query_event,
    .synchronize_event = synchronize_event,
};

// Empty is enough: kernels then print into device memory, which Tenon copies out.
static const tn_printf_table printf_table = {.size = sizeof(tn_printf_table)};

static const tn_plugin plugin = {
    .size = sizeof(tn_plugin),
    .abi_major = TN_ABI_MAJOR,
    .abi_minor = TN_ABI_MINOR,
    .devices = &devices_table,
    .memory = &memory_table,
    .launch = &launch_table,
    .printf = &printf_table,
    .intrinsics = &intrinsics_table,
};

const tn_plugin* tn_plugin_entry(const tn_host* services) {
  host = services;
  return &plugin;
}
