// The C API as a C99 program uses it.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tenon/kernels.h>

#define EXPECT(condition) expect(condition, #condition)

static void expect(int holds, const char* text) {
  if (holds) return;
  fprintf(stderr, "failed: %s\nlast error: %s\n", text, tn_last_error().message);
  exit(1);
}

static void note_extent(void* extent, const tn_tensor* output) {
  *(int64_t*)extent = output->extents[0];
}

int main(void) {
  const char* selector = getenv("TENON_DEVICE");
  const float values[] = {1, 2, 3};
  const int64_t three = 3;
  tn_device device = NULL;
  tn_stream stream = NULL;
  tn_buffer in = NULL;
  tn_buffer out = NULL;
  EXPECT(tn_device_select(selector ? selector : "cpu", &device) == TN_OK);
  EXPECT(tn_stream_create(device, &stream) == TN_OK);
  EXPECT(tn_buffer_create_ordered(stream, sizeof values, &in) == TN_OK);
  EXPECT(tn_buffer_create_ordered(stream, sizeof values, &out) == TN_OK);
  EXPECT(tn_upload(stream, in, 0, values, sizeof values) == TN_OK);

  const tn_tensor inputs[] = {
      {.buffer = in, .dtype = TN_DTYPE_F32, .rank = 1, .extents = &three},
      {.buffer = in, .dtype = TN_DTYPE_F32, .offset = 2},
  };
  const tn_tensor output = {.buffer = out, .dtype = TN_DTYPE_F32, .rank = 1, .extents = &three};
  const tn_attribute alpha = {.name = "alpha", .kind = TN_ATTRIBUTE_REAL, .value.real = 10};
  tn_call call = {sizeof call, "add", inputs, 2, &output, 1, &alpha, 1, NULL};

  int64_t extent = 0;
  float sums[3];
  EXPECT(tn_infer(&call, note_extent, &extent) == TN_OK && extent == 3);
  EXPECT(tn_run(stream, &call) == TN_OK);
  EXPECT(tn_download(stream, sums, out, 0, sizeof sums) == TN_OK);
  EXPECT(sums[0] == 31 && sums[1] == 32 && sums[2] == 33);

  // A caller that was built before attributes joined the struct.
  tn_plan plan = NULL;
  call.size = offsetof(tn_call, attributes);
  EXPECT(tn_plan_create(device, &call, &plan) == TN_OK);
  EXPECT(strcmp(tn_plan_describe(plan)->candidate, "portable") == 0);
  EXPECT(tn_plan_run(plan, stream, (tn_buffer[]){in, in, out}, 3) == TN_OK);
  EXPECT(tn_download(stream, sums, out, 0, sizeof sums) == TN_OK && sums[0] == 4);

  EXPECT(tn_plan_run(plan, NULL, (tn_buffer[]){in, in, out}, 3) == TN_ERROR_INVALID_ARGUMENT);
  EXPECT(tn_plan_run(plan, stream, NULL, 3) == TN_ERROR_INVALID_ARGUMENT);
  EXPECT(tn_plan_run(NULL, stream, NULL, 0) == TN_ERROR_INVALID_ARGUMENT);
  EXPECT(tn_plan_create(NULL, &call, &plan) == TN_ERROR_INVALID_ARGUMENT);
  EXPECT(tn_run(stream, NULL) == TN_ERROR_INVALID_ARGUMENT);
  call.inputs = NULL;
  EXPECT(tn_run(stream, &call) == TN_ERROR_INVALID_ARGUMENT);
  call.size = 0;
  EXPECT(tn_run(stream, &call) == TN_ERROR_INVALID_ARGUMENT);

  tn_plan_destroy(plan);
  tn_release(in);
  tn_release(out);
  tn_release(stream);
  tn_release(device);
  return 0;
}
