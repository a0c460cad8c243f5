#include <tenon/device.hpp>

using namespace tenon;

template <typename T>
TN_KERNEL void scale(T* values, T factor, i32 count) {
  const i64 index = global_idx().x;
  if (index < count) values[index] *= factor;
}

struct Pair {
  i32 number;
  i8 letter;
};

TN_KERNEL void echo(i64* out, i8 first, Pair pair, const i32* optional, i16 last) {
  out[0] = i64{first};
  out[1] = pair.number;
  out[2] = i64{pair.letter};
  out[3] = optional != nullptr ? *optional : -1;
  out[4] = last;
}

/// Holds its stream until the host sets `go`.
TN_KERNEL void spin_then_store(i32* go, i32* out, i32 value) {
  while (atomic_load(go, Order::acquire, Scope::system) == 0) {
  }
  *out = value;
}

TN_KERNEL void count_aloud(i32 count) {
  for (i32 number = 0; number < count; ++number) print("line", number);
}

TN_KERNEL void insist(i32 value) { assert(value == 42); }

TN_KERNEL TN_LAUNCH_BOUNDS(64, 1) void bounded(i32* out) { *out = 1; }
