// Kernels for the cases on atomics, fences and progress.
#include <tenon/device.hpp>

#include "programs.hpp"

using namespace tenon;
using namespace tenon::conformance;

/// Applies each operation to its own one of `cells`, and keeps what it returned in `olds`.
template <typename T>
TN_INLINE void apply_each(T* cells, const T* operands, T* olds, Scope scope) {
  olds[0] = atomic_add(cells + 0, operands[0], Order::relaxed, scope);
  olds[1] = atomic_sub(cells + 1, operands[1], Order::relaxed, scope);
  olds[2] = atomic_min(cells + 2, operands[2], Order::relaxed, scope);
  olds[3] = atomic_max(cells + 3, operands[3], Order::relaxed, scope);
  olds[4] = atomic_exchange(cells + 4, operands[4], Order::relaxed, scope);
  // An addition, as a loop. Its first guess is wrong unless the cell holds 0.
  T seen = 0;
  T guess;
  do {
    guess = seen;
    seen = atomic_compare_exchange(cells + 5, guess, guess + operands[5], Order::relaxed, scope);
  } while (seen != guess);
  olds[5] = seen;
  if constexpr (std::is_integral_v<T>) {
    olds[6] = atomic_and(cells + 6, operands[6], Order::relaxed, scope);
    olds[7] = atomic_or(cells + 7, operands[7], Order::relaxed, scope);
    olds[8] = atomic_xor(cells + 8, operands[8], Order::relaxed, scope);
  }
}

/// Thread i works on row `i % rows` of cells: of the one table in global memory, or of a copy of
/// its block's own table in shared memory.
template <typename T>
TN_KERNEL void combine(T* cells, i32 rows, const T* operands, T* olds, bool in_shared) {
  constexpr i32 width = std::is_integral_v<T> ? 9 : 6;
  const i64 start = global_idx().x * width;
  if (!in_shared) {
    apply_each(cells + global_idx().x % rows * width, operands + start, olds + start,
               Scope::device);
    return;
  }
  T* shared = dynamic_shared<T>();
  T* table = cells + block_idx().x * rows * width;
  for (i32 i = thread_idx().x; i < rows * width; i += block_dim().x) shared[i] = table[i];
  barrier();
  apply_each(shared + thread_idx().x % rows * width, operands + start, olds + start, Scope::block);
  barrier();
  for (i32 i = thread_idx().x; i < rows * width; i += block_dim().x) table[i] = shared[i];
}

TN_KERNEL void draw_tickets(u32* counter, u32* tickets, i32 each) {
  for (i32 i = 0; i < each; ++i) tickets[global_idx().x * each + i] = atomic_add(counter, 1U);
}

/// Each block publishes its part with plain stores and a fence. The last to finish adds them up.
TN_KERNEL void sum_in_last_block(const u32* in, u32* parts, u32* finished, u32* sums) {
  TN_SHARED bool last;
  parts[global_idx().x] = scramble(in[global_idx().x]);
  fence(Order::release, Scope::device);
  barrier();
  if (thread_idx().x == 0) {
    last = atomic_add(finished, 1U, Order::acq_rel) == static_cast<u32>(grid_dim().x - 1);
  }
  barrier();
  if (!last) return;
  fence(Order::acquire, Scope::device);
  u32 sum = 0;
  for (i64 block = 0; block < grid_dim().x; ++block)
    sum += parts[block * block_dim().x + thread_idx().x];
  sums[thread_idx().x] = sum;
}

/// The first lanes of the block's first and last warps take turns, each waiting for the other.
TN_KERNEL void take_turns(u32* states, u32 turns) {
  TN_SHARED u32 turn;
  TN_SHARED u32 state;
  if (thread_idx().x == 0) {
    turn = 0;
    state = states[block_idx().x];
  }
  barrier();
  const bool first = thread_idx().x == 0;
  if (first || thread_idx().x == block_dim().x - warp_size) {
    for (u32 own = first ? 1 : 0; own < turns; own += 2) {
      while (atomic_load(&turn, Order::acquire, Scope::block) != own) {
      }
      state = scramble(state);
      atomic_store(&turn, own + 1, Order::release, Scope::block);
    }
  }
  barrier();
  if (first) states[block_idx().x] = state;
}

/// Each block waits for the one that started before it, and carries its state on.
TN_KERNEL void chain_blocks(u32* started, u32* finished, u32* state) {
  const u32 rank = atomic_add(started, 1U);
  while (atomic_load(finished, Order::acquire) != rank) {
  }
  *state = scramble(*state);
  atomic_store(finished, rank + 1, Order::release);
}
