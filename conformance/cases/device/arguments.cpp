// Kernels that echo their arguments.
#include <tenon/device.hpp>

#include "argument_types.hpp"

using namespace tenon;
using namespace tenon::conformance;

// In this order, most of them follow padding.
TN_KERNEL TN_LAUNCH_BOUNDS(1) void echo_scalars(i8 a, i64 b, u16 c, f32 d, bool e, i32 f, u8 g,
                                                i64* out, i16 h, u64 i, u32 j) {
  out[0] = a;
  out[1] = b;
  out[2] = c;
  out[3] = __builtin_bit_cast(u32, d);
  out[4] = e;
  out[5] = f;
  out[6] = g;
  out[7] = h;
  out[8] = static_cast<i64>(i);
  out[9] = j;
}

TN_KERNEL TN_LAUNCH_BOUNDS(1) void echo_padded(i32* out, TailPadded padded, i16 last) {
  out[0] = padded.number;
  out[1] = padded.letter;
  out[2] = last;
}

TN_KERNEL TN_LAUNCH_BOUNDS(1) void echo_short(i16* out, i16 last) { *out = last; }

/// Writes the bytes of each argument, one straight after another.
template <typename... Parameters>
TN_KERNEL TN_LAUNCH_BOUNDS(1) void echo_bytes(u8* out, Parameters... arguments) {
  ((__builtin_memcpy(out, &arguments, sizeof arguments), out += sizeof arguments), ...);
}

TN_KERNEL TN_LAUNCH_BOUNDS(1) void echo_nested(Empty /*first*/, Nested nested, Empty /*second*/,
                                               u64* out) {
  out[0] = nested.bytes[2];
  out[1] = static_cast<u32>(nested.pair[1].number);
  out[2] = static_cast<u8>(nested.pair[1].letter);
  out[3] = nested.half;
  out[4] = nested.wide;
}

TN_KERNEL void take_nothing() { printf("ran\n"); }

/// `Parameter` is some `Words`, or a reference to one. It runs with a thread for each word.
template <typename Parameter>
TN_KERNEL void echo_words(u8 before, Parameter words, u32* out, u64 after) {
  out[global_idx().x] = words.words[global_idx().x] + before + static_cast<u32>(after >> 32);
}

/// Each thread changes its own copy of an argument, which no other thread may see.
TN_KERNEL void change_argument(WideWords words, u32* out) {
  words.words[thread_idx().x] += 1;
  barrier();
  out[global_idx().x] = words.words[thread_idx().x] - words.words[63 - thread_idx().x];
}

TN_KERNEL TN_LAUNCH_BOUNDS(1) void read_unless_null(const u32* maybe, u32* out) {
  *out = maybe == nullptr ? 7 : *maybe;
}

TN_KERNEL void copy_through_hidden(HiddenAddresses hidden) {
  u32* to = *reinterpret_cast<u32* const*>(hidden.through);
  to[thread_idx().x] = reinterpret_cast<const u32*>(hidden.from)[thread_idx().x];
}
