// The chip's memory, which the host reaches only by copies, and pinned memory, which is the host's.
#include <stdlib.h>
#include <string.h>

#include "driver/driver.h"

struct tn_plugin_allocation_s {
  char* on_host;  ///< NULL for the chip's memory.
  uint64_t on_chip;
  uint64_t size;
};

static tn_status allocate(tn_plugin_device chip, tn_memory_kind kind, uint64_t size,
                          tn_allocation_info* info) {
  const tn_plugin_allocation memory = calloc(1, sizeof *memory);
  if (!memory) return out_of_memory("the host");
  tn_status status = TN_OK;
  if (kind == TN_MEMORY_DEVICE) {
    status = allocate_on_chip(chip, size, &memory->on_chip);
  } else if (posix_memalign((void**)&memory->on_host, 256, size) != 0) {
    status = out_of_memory("the host");
  }
  if (status != TN_OK) {
    free(memory);
    return status;
  }
  memory->size = size;
  info->handle = memory;
  info->device_address = memory->on_chip;
  info->host_pointer = memory->on_host;
  return TN_OK;
}

static void release(tn_plugin_device chip, tn_plugin_allocation memory) {
  if (!memory->on_host) free_on_chip(chip, memory->on_chip, memory->size);
  free(memory->on_host);
  free(memory);
}

static tn_status copy(tn_plugin_stream stream, tn_plugin_allocation to, uint64_t to_offset,
                      tn_plugin_allocation from, uint64_t from_offset, uint64_t size) {
  if (to->on_host && from->on_host) {
    memcpy(to->on_host + to_offset, from->on_host + from_offset, size);
    return TN_OK;
  }
  chip_command command = {CHIP_MOVE, to->on_chip + to_offset, from->on_chip + from_offset, size};
  char* payload = NULL;
  if (from->on_host) {
    command.operation = CHIP_WRITE;
    payload = from->on_host + from_offset;
  } else if (to->on_host) {
    command.operation = CHIP_READ;
    payload = to->on_host + to_offset;
  }
  return ask(stream->chip, command, payload, NULL);
}

const tn_memory_table memory_table = {
    .size = sizeof memory_table,
    .allocate = allocate,
    .free = release,
    .copy = copy,
};
