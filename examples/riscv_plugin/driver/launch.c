// Kernels, streams and events.
#include <stdatomic.h>
#include <stdlib.h>

#include <tenon/block_loops.h>

#include "driver/driver.h"

struct tn_plugin_kernel_s {
  tn_plugin_device chip;
  chip_program program;
  uint32_t argument_bytes, shared_bytes, thread_state_bytes;
};

static tn_status load(tn_plugin_device chip, const tn_binary* binary,
                      tn_kernel_resources* resources, tn_plugin_kernel* loaded) {
  const tn_plugin_kernel kernel = *loaded = malloc(sizeof *kernel);
  if (!kernel) return out_of_memory("the host");
  kernel->chip = chip;
  kernel->argument_bytes = binary->argument_bytes;
  kernel->shared_bytes = binary->shared_bytes;
  kernel->thread_state_bytes = binary->thread_state_bytes;
  const tn_status status = load_program(chip, binary, &kernel->program);
  if (status != TN_OK) free(kernel);
  return status;
}

static void unload(tn_plugin_kernel kernel) {
  free_on_chip(kernel->chip, kernel->program.address, kernel->program.size);
  free(kernel);
}

static tn_status run(tn_plugin_stream stream, tn_plugin_kernel kernel, const tn_launch_shape* shape,
                     const void* arguments) {
  const uint64_t threads = (uint64_t)shape->block.x * shape->block.y * shape->block.z;
  const chip_command command = {
      .operation = CHIP_RUN,
      .size = kernel->argument_bytes,
      .entry = kernel->program.entry,
      .blocks = (uint64_t)shape->grid.x * shape->grid.y * shape->grid.z,
      .static_shared_bytes = kernel->shared_bytes,
      .dynamic_shared_bytes = shape->shared_bytes,
      .thread_state_bytes = kernel->thread_state_bytes * threads,
  };
  uint64_t outcome;
  const tn_status status = ask(stream->chip, command, (void*)arguments, &outcome);
  if (status != TN_OK) return status;
  if (outcome == CHIP_NO_MEMORY) return out_of_memory("the chip");
  if (outcome != TN_BLOCKS_DONE) stream->fault = outcome;
  return TN_OK;
}

static tn_status open_stream(tn_plugin_device chip, tn_plugin_stream* stream) {
  *stream = calloc(1, sizeof **stream);
  if (!*stream) return out_of_memory("the host");
  (*stream)->chip = chip;
  return TN_OK;
}

static void close_stream(tn_plugin_stream stream) { free(stream); }

static tn_status report_fault(tn_plugin_stream stream) {
  const uint64_t fault = atomic_exchange(&stream->fault, TN_BLOCKS_DONE);
  if (fault == TN_BLOCKS_DONE) return TN_OK;
  return host->fail(TN_ERROR_KERNEL_FAILED, (int64_t)fault,
                    fault == TN_BLOCK_TRAPPED ? "a kernel trapped" : "a barrier diverged");
}

// Work is done by the time that it is queued, so an event has fired as soon as it is recorded.

static tn_status make_event(tn_plugin_device chip, uint32_t timed, tn_plugin_event* event) {
  return TN_OK;
}
static void forget_event(tn_plugin_event event) {}
static tn_status already_ordered(tn_plugin_stream stream, tn_plugin_event event) { return TN_OK; }
static tn_status already_fired(tn_plugin_event event) { return TN_OK; }
static tn_status has_fired(tn_plugin_event event, uint32_t* done) {
  *done = 1;
  return TN_OK;
}

const tn_launch_table launch_table = {
    .size = sizeof launch_table,
    .load_kernel = load,
    .unload_kernel = unload,
    .launch = run,
    .create_stream = open_stream,
    .destroy_stream = close_stream,
    .synchronize_stream = report_fault,
    .create_event = make_event,
    .destroy_event = forget_event,
    .record_event = already_ordered,
    .wait_event = already_ordered,
    .query_event = has_fired,
    .synchronize_event = already_fired,
};
