// Loading and running what the compiler made for the target.
#include <stdlib.h>
#include <string.h>

#include <tenon/block_loops.h>

#include "driver.h"

struct tn_plugin_kernel_s {
  tn_library library;
  tn_block_entry entry;
  uint64_t argument_bytes, shared_bytes, thread_state_bytes;
};

// REPLACE: give `binary->bytes` to your driver, and look up `binary->entry`.
tn_status load_kernel(tn_plugin_device device, const tn_binary* binary,
                      tn_kernel_resources* resources, tn_plugin_kernel* kernel) {
  tn_library library;
  const tn_status status = host->open_library_image(binary->bytes, binary->count, &library);
  if (status != TN_OK) return status;
  const tn_block_entry entry = (tn_block_entry)host->find_symbol(library, binary->entry);
  *kernel = entry ? malloc(sizeof **kernel) : NULL;
  if (!*kernel) {
    host->close_library(library);
    return entry ? out_of_memory() : host->fail(TN_ERROR_NOT_FOUND, 0, "the binary has no entry");
  }
  **kernel = (struct tn_plugin_kernel_s){library, entry, binary->argument_bytes,
                                         binary->shared_bytes, binary->thread_state_bytes};
  return TN_OK;
}

void unload_kernel(tn_plugin_kernel kernel) {
  host->close_library(kernel->library);
  free(kernel);
}

static uint64_t volume(tn_dim3 extents) { return (uint64_t)extents.x * extents.y * extents.z; }

static uint64_t padded(uint64_t bytes) {
  return (bytes + TN_BLOCK_SCRATCH_ALIGNMENT - 1) & -(uint64_t)TN_BLOCK_SCRATCH_ALIGNMENT;
}

// REPLACE: queue the kernel on `stream`, with a copy of `arguments`, which Tenon has laid out.
tn_status launch(tn_plugin_stream stream, tn_plugin_kernel kernel, const tn_launch_shape* shape,
                 const void* arguments) {
  const uint64_t static_shared = padded(kernel->argument_bytes);
  const uint64_t dynamic_shared = static_shared + padded(kernel->shared_bytes);
  const uint64_t thread_state = dynamic_shared + padded(shape->shared_bytes);
  const uint64_t end = thread_state + kernel->thread_state_bytes * volume(shape->block);
  char* scratch = allocate_aligned(TN_BLOCK_SCRATCH_ALIGNMENT, end);
  if (!scratch) return out_of_memory();
  memcpy(scratch, arguments, kernel->argument_bytes);

  // One call runs every block. With several cores, give each a range and its own scratch memory.
  tn_block_fault fault;
  const tn_block_status status =
      kernel->entry(scratch, scratch + static_shared, scratch + dynamic_shared,
                    scratch + thread_state, 0, volume(shape->grid), &fault);
  free(scratch);
  if (status == TN_BLOCK_TRAPPED) fail_stream(stream, "a kernel trapped");
  if (status == TN_BLOCK_DIVERGED) fail_stream(stream, "a kernel has a divergent barrier");
  return TN_OK;
}
