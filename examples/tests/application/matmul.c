// A C program outside the tree, which is built with what pkg-config says.
#include <stdio.h>
#include <stdlib.h>

#include <tenon/kernels.h>

static void check(tn_status status) {
  if (status == TN_OK) return;
  fprintf(stderr, "error: %s\n", tn_last_error().message);
  exit(EXIT_FAILURE);
}

int main(void) {
  float values[2][2] = {{1, 2}, {3, 4}};
  const int64_t extents[] = {2, 2};
  tn_tensor matrix = {.dtype = TN_DTYPE_F32, .rank = 2, .extents = extents};
  tn_tensor square = matrix;
  tn_device device = NULL;
  tn_stream stream = NULL;
  check(tn_device_select(NULL, &device));
  check(tn_stream_create(device, &stream));
  check(tn_buffer_create(device, TN_MEMORY_DEVICE, sizeof values, &matrix.buffer));
  check(tn_buffer_create(device, TN_MEMORY_DEVICE, sizeof values, &square.buffer));
  check(tn_upload(stream, matrix.buffer, 0, values, sizeof values));

  const tn_tensor inputs[] = {matrix, matrix};
  check(tn_run(stream, &(tn_call){.size = sizeof(tn_call),
                                  .operation = "matmul",
                                  .inputs = inputs,
                                  .input_count = 2,
                                  .outputs = &square,
                                  .output_count = 1}));
  check(tn_download(stream, values, square.buffer, 0, sizeof values));
  printf("%s: %g %g %g %g\n", tn_version(), values[0][0], values[0][1], values[1][0], values[1][1]);
  tn_release(square.buffer);
  tn_release(matrix.buffer);
  tn_release(stream);
  return 0;
}
