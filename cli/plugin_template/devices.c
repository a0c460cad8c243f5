// Finding, describing and opening devices.
#include <stdio.h>
#include <string.h>

#include "driver.h"

// REPLACE: load your driver here, with `host->open_library`, and ask it. Without the driver or the
// hardware, fail with TN_ERROR_NO_DEVICE.
static tn_status count_devices(uint32_t* count) {
  *count = 1;
  return TN_OK;
}

// REPLACE: with what your driver reports. The suite launches at each limit, and tests each claim.
static tn_status describe_device(uint32_t index, tn_device_info* info) {
  tn_device_info device = {
      .size = info->size,
      .kind = TN_DEVICE_SOFTWARE,  // The selector `best` skips these. A card is TN_DEVICE_DISCRETE.
      .name = "@NAME@ on the host",
      .driver_version = "0.1",
      .compute_units = 1,
      .capabilities = target.capabilities,
      .memory_bytes = 1 << 30,
      .max_allocation_bytes = 1 << 30,
      .warp_size = target.warp_size,
      .max_block_threads = target.max_block_threads,
      .max_shared_bytes = target.max_shared_bytes,
      .max_block = {1024, 1024, 64},
      .max_grid = {65535, 65535, 65535},
  };
  snprintf(device.arch, sizeof device.arch, "%s", target.arch);
  memcpy(device.uuid, device.name, sizeof device.uuid);  // A real chip has its own.
  // Another release of Tenon may have a shorter struct.
  memcpy(info, &device, info->size < sizeof device ? info->size : sizeof device);
  return TN_OK;
}

// REPLACE: make your driver's context. Tenon hands `*device` back, and never looks inside it.
static tn_status open_device(uint32_t index, tn_plugin_device* device) { return TN_OK; }
static void close_device(tn_plugin_device device) {}

const tn_devices_table devices_table = {
    .size = sizeof(tn_devices_table),
    .count = count_devices,
    .describe = describe_device,
    .open = open_device,
    .close = close_device,
};
