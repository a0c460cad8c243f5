// What the plugin's files share. Tenon checks every argument before it calls any of them.
#pragma once

#include <tenon/plugin.h>

/// Tenon's services. Every failure is `return host->fail(status, your_own_code, message)`.
extern const tn_host* host;

extern const tn_devices_table devices_table;
extern const tn_memory_table memory_table;
extern const tn_intrinsics_table intrinsics_table;
extern const tn_target target;

/// Host memory that `free` releases, or NULL.
void* allocate_aligned(uint64_t alignment, uint64_t size);
tn_status out_of_memory(void);

tn_status load_kernel(tn_plugin_device device, const tn_binary* binary,
                      tn_kernel_resources* resources, tn_plugin_kernel* kernel);
void unload_kernel(tn_plugin_kernel kernel);
tn_status launch(tn_plugin_stream stream, tn_plugin_kernel kernel, const tn_launch_shape* shape,
                 const void* arguments);

tn_status create_stream(tn_plugin_device device, tn_plugin_stream* stream);
void destroy_stream(tn_plugin_stream stream);
tn_status synchronize_stream(tn_plugin_stream stream);
/// Keeps a kernel's failure for the next `synchronize_stream`. `reason` must outlive the stream.
void fail_stream(tn_plugin_stream stream, const char* reason);

tn_status create_event(tn_plugin_device device, uint32_t timed, tn_plugin_event* event);
void destroy_event(tn_plugin_event event);
tn_status record_event(tn_plugin_stream stream, tn_plugin_event event);
tn_status wait_event(tn_plugin_stream stream, tn_plugin_event event);
tn_status query_event(tn_plugin_event event, uint32_t* done);
tn_status synchronize_event(tn_plugin_event event);
