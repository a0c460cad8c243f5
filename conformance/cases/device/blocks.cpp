// Kernels for the cases on shared memory and barriers.
#include <tenon/device.hpp>

#include "programs.hpp"

using namespace tenon;
using namespace tenon::conformance;

/// The block's part of an array that has an element for each thread.
template <typename T>
TN_INLINE T* block_part(T* array) {
  return array + i64{block_idx().x} * block_threads();
}

/// A compiler knows the promised alignment, and would answer from that if it saw the address.
TN_INLINE u32 misalignment_of(const void* pointer) {
  const volatile u64 address = reinterpret_cast<u64>(pointer);
  return static_cast<u32>(address % 128);
}

/// Passes a value to the opposite thread of 96, in pieces, through variables of three widths.
TN_KERNEL void reverse_through_static(const u64* in, u64* out, u32* misalignment) {
  TN_SHARED u8 bytes[97];
  alignas(128) TN_SHARED u64 longs[96][20];  // Most of the 16 KiB that every device has.
  TN_SHARED u16 shorts[97];
  TN_SHARED u32 single;
  const i32 thread = thread_idx().x;
  const u64 value = block_part(in)[thread];
  bytes[thread] = static_cast<u8>(value);
  shorts[thread] = static_cast<u16>(value >> 8);
  longs[thread][19] = value >> 24 << 24;
  if (thread == 0) misalignment[block_idx().x] = misalignment_of(longs);
  if (thread == 5) single = static_cast<u32>(block_idx().x);
  barrier();
  const i32 other = 95 - thread;
  block_part(out)[thread] = (longs[other][19] | u64{shorts[other]} << 8 | bytes[other]) + single;
}

/// Fills `words` of dynamic shared memory beside 12 static bytes, and reads them back reversed.
TN_KERNEL void reverse_through_dynamic(const u32* in, u32* out, i32 words, u32* misalignment) {
  TN_SHARED u32 beside[3];
  u32* shared = dynamic_shared<u32>();
  const i64 start = i64{block_idx().x} * words;
  if (thread_idx().x < 3) beside[thread_idx().x] = static_cast<u32>(thread_idx().x);
  for (i32 i = thread_idx().x; i < words; i += block_dim().x) shared[i] = in[start + i];
  barrier();
  for (i32 i = thread_idx().x; i < words; i += block_dim().x) {
    out[start + i] = shared[words - 1 - i] + beside[i % 3];
  }
  if (thread_idx().x == 0) misalignment[block_idx().x] = misalignment_of(shared);
}

/// The same through nothing but dynamic shared memory, so that it can take all there is.
TN_KERNEL void reverse_through_all(const u32* in, u32* out, i32 words) {
  u32* shared = dynamic_shared<u32>();
  const i64 start = i64{block_idx().x} * words;
  for (i32 i = thread_idx().x; i < words; i += block_dim().x) shared[i] = in[start + i];
  barrier();
  for (i32 i = thread_idx().x; i < words; i += block_dim().x)
    out[start + i] = shared[words - 1 - i];
}

/// Runs with any block, and so states the device's largest.
TN_KERNEL TN_LAUNCH_BOUNDS(target::max_block_threads, 1) void exchange(const u32* in, u32* out) {
  u32* shared = dynamic_shared<u32>();
  const i32 thread = linear_thread_idx();
  shared[thread] = block_part(in)[thread];
  barrier();
  block_part(out)[thread] = shared[block_threads() - 1 - thread];
}

TN_KERNEL void exchange_through_global(const u32* in, u32* scratch, u32* out) {
  const i32 thread = linear_thread_idx();
  // Later threads take longer, so that a barrier that does not wait shows.
  block_part(scratch)[thread] = churn(block_part(in)[thread], 8 * static_cast<u32>(thread));
  barrier();
  block_part(out)[thread] = block_part(scratch)[block_threads() - 1 - thread];
}

/// The inner loop's length differs by round and by block, and one barrier is under a condition.
TN_KERNEL void rotate_in_nested_loops(u32* values, i32 rounds) {
  u32* shared = dynamic_shared<u32>();
  const i32 thread = linear_thread_idx();
  u32 value = block_part(values)[thread];
  for (i32 round = 0; round < rounds; ++round) {
    for (i32 step = 0; step < (round + block_idx().x) % 4; ++step) {
      shared[thread] = value;
      barrier();
      value = scramble(value) + shared[(thread + 37 * step + 1) % block_threads()];
      barrier();
    }
    if (round % 2 == 1) {
      if (thread == block_threads() - 1) shared[0] = value;
      barrier();
      value ^= shared[0] >> 1;
    }
    barrier();
  }
  block_part(values)[thread] = value;
}

/// A tree sum in which each thread returns once it is no longer needed.
TN_KERNEL void sum_while_returning(const u32* in, u32* sums, i32 count) {
  TN_SHARED u32 partial[128];
  const i32 thread = thread_idx().x;
  if (thread >= count) return;
  partial[thread] = block_part(in)[thread];
  for (i32 left = count; left > 1; left = (left + 1) / 2) {
    barrier();
    const i32 kept = (left + 1) / 2;
    if (thread >= kept) return;
    if (thread + kept < left) partial[thread] += partial[thread + kept];
  }
  sums[block_idx().x] = partial[0];
}

template <int Words>
TN_KERNEL void keep_private_array(const u32* in, u32* out) {
  u32* shared = dynamic_shared<u32>();
  const i32 thread = linear_thread_idx();
  u32 own[Words];
  u32 state = block_part(in)[thread];
#pragma nounroll
  for (u32& word : own) word = state = scramble(state);
  shared[thread] = block_part(in)[thread];
  barrier();
  block_part(out)[thread] = own[shared[block_threads() - 1 - thread] % Words];
}

/// Rounds of 16-byte copies, each its own group, with `lengths` giving the bytes to copy.
template <int Groups>
TN_KERNEL void copy_asynchronously(const u32* in, const i32* lengths, u32* out) {
  u32* shared = dynamic_shared<u32>();
  const i32 threads = block_dim().x;
  for (i32 i = thread_idx().x; i < 4 * Groups * threads; i += threads) shared[i] = ~0U;
  barrier();
  for (i32 group = 0; group < Groups; ++group) {
    const i32 piece = group * threads + thread_idx().x;
    intrinsic::async_copy_16(shared + 4 * piece, in + 4 * piece, lengths[piece]);
    intrinsic::async_commit();
  }
  for (i32 group = 0; group < Groups; ++group) {
    intrinsic::async_wait(Groups - 1 - group);
    barrier();
    const i32 piece = group * threads + threads - 1 - thread_idx().x;
    for (i32 word = 4 * piece; word < 4 * piece + 4; ++word) out[word] = shared[word];
  }
}

/// The device library's own way, which takes the rows or their fallback.
TN_KERNEL void copy_tensor_asynchronously(const u32* in, u32* out) {
  alignas(16) TN_SHARED u32 shared[256];
  const i32 first = 4 * thread_idx().x;
  async_copy(Tensor{shared + first, row_major(4_c)}.vectorize<4>(),
             Tensor{in + first, row_major(4_c)}.vectorize<4>());
  async_commit();
  async_wait<0>();
  barrier();
  for (i32 word = first; word < first + 4; ++word) out[word] = shared[255 - word];
}
