// Kernels for the cases on printing.
#include <tenon/device.hpp>

using namespace tenon;

TN_KERNEL TN_LAUNCH_BOUNDS(1) void print_values(i32 narrow, u64 wide, f32 real, u32* after) {
  printf("%d %llx %u|%8.3f|%s|%c|100%%\n", narrow, wide, static_cast<u32>(narrow), real, "text",
         'x');
  print("plain", narrow, wide);
  *after = 1;
}

TN_KERNEL TN_LAUNCH_BOUNDS(1) void print_formats(f32 real, i64 wide, i8 narrow) {
  printf("");
  printf("%F %A %e %G %%|%+d %#x %lld|%-6s|%06.1f\n", real, real, real, real, narrow, 255U, wide,
         "ab", real);
  print(true, f16(0.5F), bf16(-2), f8_e4m3fn(448), narrow, wide);
}

TN_KERNEL void assert_in_one_thread(i32 thread) {
  assert(global_idx().x != thread, "marker", thread);
}

/// Each thread prints `lines` lines, which may be none.
TN_KERNEL void print_lines(i32 label, i32 lines) {
  for (i32 line = 0; line < lines; ++line) {
    printf("launch %d thread %d line %d\n", label, static_cast<i32>(global_idx().x), line);
  }
}

/// Shows which stream's ring it wrote to. The print alone cannot, since a live ring is read at any
/// time, but a rejection is reported only by the ring's own stream.
TN_KERNEL TN_LAUNCH_BOUNDS(1) void print_and_reject(i32 label) {
  print("launch", label);
  reject("on purpose");
}

TN_KERNEL TN_LAUNCH_BOUNDS(1) void print_and_wait(const u32* released) {
  printf("waiting\n");
  while (released != nullptr && atomic_load(released, Order::acquire, Scope::system) == 0) {
  }
}

TN_KERNEL void print_and_trap() {
  printf("last words\n");
  trap();
}
