// Adds two vectors on the best device, through the C API.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tenon/tenon.h>

enum { COUNT = 1000, BLOCK = 128 };

static const char* const kernel_source =
    "#include <tenon/device.hpp>\n"
    "TN_KERNEL void vector_add(const float* lhs, const float* rhs, float* out, int size) {\n"
    "  const auto i = tenon::global_idx().x;\n"
    "  if (i < size) out[i] = lhs[i] + rhs[i];\n"
    "}\n";

static void check(tn_status status) {
  if (status == TN_OK) return;
  fprintf(stderr, "error: %s\n", tn_last_error().message);
  exit(1);
}

static tn_kernel load_kernel(tn_device device, const char* name) {
  const tn_source source = {
      .size = sizeof source, .text = kernel_source, .length = strlen(kernel_source)};
  tn_module module;
  tn_kernel kernel;
  check(tn_module_create(device, &source, &module));
  check(tn_module_kernels(module, &name, 1, &kernel));
  tn_release(module);
  return kernel;
}

int main(void) {
  float lhs[COUNT], rhs[COUNT], sums[COUNT];
  for (int i = 0; i < COUNT; ++i) {
    lhs[i] = (float)i;
    rhs[i] = 0.5F * (float)i;
  }

  tn_device device;
  tn_stream stream;
  tn_buffer buffers[3];
  check(tn_device_select(NULL, &device));
  check(tn_stream_create(device, &stream));
  for (int i = 0; i < 3; ++i) check(tn_buffer_create_ordered(stream, sizeof sums, &buffers[i]));
  check(tn_upload(stream, buffers[0], 0, lhs, sizeof lhs));
  check(tn_upload(stream, buffers[1], 0, rhs, sizeof rhs));

  tn_kernel add = load_kernel(device, "vector_add");
  const int32_t size = COUNT;
  const tn_launch_shape shape = {
      .size = sizeof shape, .grid = {(COUNT + BLOCK - 1) / BLOCK, 1, 1}, .block = {BLOCK, 1, 1}};
  const tn_argument arguments[] = {
      {.kind = TN_ARGUMENT_BUFFER, .dtype = TN_DTYPE_F32, .data = buffers[0]},
      {.kind = TN_ARGUMENT_BUFFER, .dtype = TN_DTYPE_F32, .data = buffers[1]},
      {.kind = TN_ARGUMENT_BUFFER, .dtype = TN_DTYPE_F32, .data = buffers[2]},
      {.kind = TN_ARGUMENT_VALUE, .dtype = TN_DTYPE_I32, .data = &size, .bytes = sizeof size},
  };
  check(tn_launch(stream, add, &shape, arguments, 4));
  check(tn_download(stream, sums, buffers[2], 0, sizeof sums));

  int wrong = 0;
  for (int i = 0; i < COUNT; ++i) wrong += sums[i] != lhs[i] + rhs[i];
  printf("%d sums on %s: %d are wrong\n", COUNT, tn_device_id(device), wrong);

  // Any order will do: children keep their parents alive.
  tn_release(device);
  tn_release(stream);
  tn_release(add);
  for (int i = 0; i < 3; ++i) tn_release(buffers[i]);
  return wrong != 0;
}
