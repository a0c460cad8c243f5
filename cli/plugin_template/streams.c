// Streams and events. Here all work is done before the call that queues it returns, so nothing has
// to wait. That is correct on any device, and is a fine way to start.
#include <stdatomic.h>
#include <stdlib.h>

#include "driver.h"

// REPLACE: with your driver's in-order queue.
struct tn_plugin_stream_s {
  const char* _Atomic failure;  // One thread may synchronise while another launches.
};

tn_status create_stream(tn_plugin_device device, tn_plugin_stream* stream) {
  *stream = calloc(1, sizeof **stream);
  return *stream ? TN_OK : out_of_memory();
}

void destroy_stream(tn_plugin_stream stream) { free(stream); }

void fail_stream(tn_plugin_stream stream, const char* reason) { stream->failure = reason; }

tn_status synchronize_stream(tn_plugin_stream stream) {
  const char* failure = atomic_exchange(&stream->failure, NULL);
  return failure ? host->fail(TN_ERROR_KERNEL_FAILED, 0, failure) : TN_OK;
}

// REPLACE: with your driver's events or fences, once streams run behind the host.
tn_status create_event(tn_plugin_device device, uint32_t timed, tn_plugin_event* event) {
  return TN_OK;
}
void destroy_event(tn_plugin_event event) {}
tn_status record_event(tn_plugin_stream stream, tn_plugin_event event) { return TN_OK; }
tn_status wait_event(tn_plugin_stream stream, tn_plugin_event event) { return TN_OK; }
tn_status synchronize_event(tn_plugin_event event) { return TN_OK; }

tn_status query_event(tn_plugin_event event, uint32_t* done) {
  *done = 1;
  return TN_OK;
}
