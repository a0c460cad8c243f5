// Twins for the findings about races and barriers. Each runs in blocks of 128.
#include <tenon/device.hpp>

using namespace tenon;

template <bool Fixed>
TN_KERNEL void read_too_soon(u32* data) {
  TN_SHARED u32 tile[128];
  tile[thread_idx().x] = 0;
  barrier();
  tile[thread_idx().x] = 1;  // [soon: write]
  if (Fixed) barrier();
  data[0] = tile[127 - thread_idx().x];  // [soon: read]
}

template <bool Fixed>
TN_KERNEL void refill_too_soon(u32* data) {
  TN_SHARED u32 tile[128];
  for (u32 round = 0; round < 2; ++round) {
    tile[thread_idx().x] = round;  // [refill: write]
    barrier();
    data[0] = tile[127 - thread_idx().x];  // [refill: read]
    if (Fixed) barrier();
  }
}

/// Neighbouring bytes of one word are no race.
template <bool Fixed>
TN_KERNEL void share_byte(u32* /*data*/) {
  TN_SHARED u8 bytes[128];
  bytes[Fixed ? thread_idx().x : thread_idx().x / 2] = 1;  // [byte]
}

template <bool Fixed>
TN_KERNEL void count_plainly(u32* /*data*/) {
  TN_SHARED u32 count;
  if (thread_idx().x == 0) count = 0;
  barrier();
  if (Fixed || thread_idx().x != 77) {
    atomic_add(&count, 1U);  // [count: atomic]
  } else {
    count = 5;  // [count: plain]
  }
}

/// Every thread reads, and only the writer's own warp is waited for.
template <bool Fixed>
TN_KERNEL void trust_warp_barrier(u32* data) {
  TN_SHARED u32 value;
  if (thread_idx().x == 0) value = 1;
  barrier();
  if (!Fixed || warp_idx() == 0) data[0] = value;  // [warp: read]
  warp::barrier();
  if (thread_idx().x == 0) value = 2;  // [warp: write]
}

/// A shuffle orders no memory.
template <bool Fixed>
TN_KERNEL void trust_lockstep(u32* data) {
  TN_SHARED u32 tile[128];
  tile[thread_idx().x] = 1;  // [lockstep: write]
  const u32 other = warp::shuffle_xor(thread_idx().x, 1);
  if (Fixed) warp::barrier();
  data[0] = tile[other];  // [lockstep: read]
}

template <bool Fixed, bool WithFences>
TN_INLINE void pass_message(u32* data) {
  TN_SHARED u32 message;
  TN_SHARED u32 flag;
  if (thread_idx().x == 0) flag = 0;
  barrier();
  if (thread_idx().x == 0) {
    message = 7;  // [message: write]
    if (WithFences) fence(Order::release, Scope::block);
    atomic_store(&flag, 1U, WithFences || !Fixed ? Order::relaxed : Order::release);
  } else if (thread_idx().x == 127) {
    while (atomic_load(&flag, WithFences ? Order::relaxed : Order::acquire) == 0) {
    }
    if (WithFences && Fixed) fence(Order::acquire, Scope::block);
    data[0] = message;  // [message: read]
  }
}

template <bool Fixed>
TN_KERNEL void forget_release(u32* data) {
  pass_message<Fixed, false>(data);
}

template <bool Fixed>
TN_KERNEL void forget_fence(u32* data) {
  pass_message<Fixed, true>(data);
}

/// Threads that have returned are not waited for.
template <bool Fixed>
TN_KERNEL void diverge(u32* data) {
  if (thread_idx().x < 100) {
    barrier();  // [diverge: one]
    data[0] = 1;
  } else if (!Fixed) {
    barrier();  // [diverge: other]
  }
}

template <bool Fixed>
TN_KERNEL void diverge_in_warp(u32* data) {
  if ((Fixed ? warp_idx() : lane_id()) % 2 == 0) {
    data[0] = warp::sum(1U);  // [lanes: one]
  } else {
    data[1] = warp::any(true);  // [lanes: other]
  }
}

template <bool Fixed>
TN_KERNEL void wait_crosswise(u32* /*data*/) {
  if (Fixed || thread_idx().x == 3) warp::barrier();  // [crosswise: warp]
  barrier();                                          // [crosswise: block]
}

template <bool Fixed>
TN_KERNEL void spin_for_ever(u32* /*data*/) {
  TN_SHARED u32 flag;
  if (thread_idx().x == 0) flag = 0;
  barrier();
  if (thread_idx().x == 127) {
    while (atomic_load(&flag) == 0) {  // [spin]
    }
  }
  if (!Fixed) barrier();  // [spin: barrier]
  if (thread_idx().x == 0) atomic_store(&flag, 1U);
}
