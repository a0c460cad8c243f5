// Allocating and copying. Tenon adds the pool, fills, strided copies and staging.
#include <stdlib.h>
#include <string.h>

#include "driver.h"

void* allocate_aligned(uint64_t alignment, uint64_t size) {
  return aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
}

tn_status out_of_memory(void) {
  return host->fail(TN_ERROR_OUT_OF_MEMORY, 0, "the host is out of memory");
}

// REPLACE: take TN_MEMORY_DEVICE from your driver. Pinned memory can stay as it is.
static tn_status allocate(tn_plugin_device device, tn_memory_kind kind, uint64_t size,
                          tn_allocation_info* allocation) {
  void* bytes = allocate_aligned(256, size);
  if (!bytes) return out_of_memory();
  allocation->handle = bytes;
  if (kind == TN_MEMORY_DEVICE) allocation->device_address = (uintptr_t)bytes;
  if (kind == TN_MEMORY_PINNED) allocation->host_pointer = bytes;
  return TN_OK;
}

static void free_allocation(tn_plugin_device device, tn_plugin_allocation allocation) {
  free(allocation);
}

// REPLACE: queue the transfer on `stream`. Either side may be device or pinned memory.
static tn_status copy(tn_plugin_stream stream, tn_plugin_allocation to, uint64_t to_offset,
                      tn_plugin_allocation from, uint64_t from_offset, uint64_t size) {
  memcpy((char*)to + to_offset, (const char*)from + from_offset, size);
  return TN_OK;
}

const tn_memory_table memory_table = {
    .size = sizeof(tn_memory_table),
    .allocate = allocate,
    .free = free_allocation,
    .copy = copy,
};
