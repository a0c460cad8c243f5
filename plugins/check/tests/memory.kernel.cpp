// Twins for the findings about addresses. Each runs in blocks of 128, on 100 words.
#include <tenon/device.hpp>

using namespace tenon;

template <bool Fixed>
TN_KERNEL void write_past_end(u32* data) {
  const i64 i = global_idx().x;
  if (i < (Fixed ? 100 : 101)) data[i] = 1;  // [past the end]
}

/// The optimiser would drop this load, which is in the library besides.
template <bool Fixed>
TN_KERNEL void read_before_start(u32* data) {
  if (global_idx().x != 7) return;
  const Tensor words{data - (Fixed ? 0 : 1), row_major(4_c)};
  const u32 first = words(0);  // [before the start]
  if (first * 2 % 2 == 1) data[1] = first;
}

template <bool Fixed>
TN_KERNEL void straddle_end(u32* data) {
  if (global_idx().x != 0) return;
  __builtin_memset(data + 90, 0, (Fixed ? 10 : 11) * sizeof(u32));  // [straddle]
}

template <bool Fixed>
TN_KERNEL void follow_null(u32* data) {
  u32* const pointer = Fixed || thread_idx().x != 3 ? data : nullptr;
  atomic_add(pointer, 1U);  // [null]
}

template <bool Fixed>
TN_KERNEL void overrun_shared(u32* /*data*/) {
  TN_SHARED u32 tile[Fixed ? 128 : 127];
  TN_SHARED u32 neighbour[128];
  neighbour[thread_idx().x] = 0;
  tile[thread_idx().x] = 1;  // [past the tile]
}

template <bool Fixed>
TN_KERNEL void overrun_dynamic(u32* /*data*/) {
  const i32 words = dynamic_shared_bytes() / sizeof(u32) + (Fixed ? 0 : 1);
  if (thread_idx().x < words) dynamic_shared<u32>()[thread_idx().x] = 1;  // [past the dynamic part]
}

template <bool Fixed>
TN_KERNEL void load_askew(u32* data) {
  if (global_idx().x != 5) return;
  data[0] = Simd<u32, 4>::load_aligned(data + (Fixed ? 4 : 2)).sum();  // [askew]
}

template <bool Fixed>
TN_KERNEL void read_unwritten(u32* data) {
  TN_SHARED f32 tile[128];
  // Earlier blocks write the word that the last one lacks.
  const bool skips = !Fixed && block_idx().x == grid_dim().x - 1 && thread_idx().x == 9;
  if (!skips) tile[thread_idx().x] = 1;
  barrier();
  data[0] = tile[127 - thread_idx().x];  // [unwritten]
}

/// Copying a struct copies its padding, which nobody has written.
template <bool Fixed>
TN_KERNEL void copy_padded(u32* data) {
  struct Padded {
    u8 tag;
    u32 value;
  };
  TN_SHARED Padded slots[128];
  slots[thread_idx().x].tag = 1;
  if (Fixed) slots[thread_idx().x].value = 2;
  const Padded own = slots[thread_idx().x];  // [padded]
  data[0] = own.tag + own.value;
}

/// Here the padding is a whole word, which LLVM moves on its own.
template <bool Fixed>
TN_KERNEL void copy_wide_padded(u32* data) {
  struct Best {
    i64 index;
    f32 value;
  };
  TN_SHARED Best slots[256];
  const i32 own = thread_idx().x;
  slots[own].index = own;
  if (Fixed) slots[own].value = 1;
  const Best best = slots[own];  // [wide padded]
  if (best.value > 0) slots[128 + own] = best;
  data[0] = 0;
}

template <bool Fixed>
TN_KERNEL void copy_unwritten_half(u32* data) {
  TN_SHARED f16 halves[128];
  const i32 own = thread_idx().x;
  if (Fixed || own != 9) halves[own] = f16{1.0F};
  reinterpret_cast<f16*>(data)[own] = halves[own];  // [half]
}

template <bool Fixed>
TN_KERNEL void store_struct_askew(u32* data) {
  struct alignas(16) Quad {
    u32 x, y, z, w;
  };
  *reinterpret_cast<Quad*>(data + (Fixed ? 4 : 1)) = Quad{1, 2, 3, 4};  // [struct askew]
}

template <bool Fixed>
TN_KERNEL void divide(u32* data) {
  data[0] = 1000 / (thread_idx().x + (Fixed ? 1 : 0));  // [divide]
}

template <bool Fixed>
TN_KERNEL void negate_least(u32* data) {
  data[0] = (-0x7fffffff - (Fixed ? 0 : 1)) / (-1 - thread_idx().x);  // [least]
}

template <bool Fixed>
TN_KERNEL void give_up(u32* /*data*/) {
  if (!Fixed && global_idx().x == 130) __builtin_trap();  // [trap]
}
