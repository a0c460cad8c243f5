/// \file
/// Kernels whose PTX the tests read and assemble.
#include <cstdint>
#include <type_traits>

#include <tenon/device.hpp>

using namespace tenon;

// Clang's default for this target is `long long`, which a header shared with the host trips over.
static_assert(std::is_same_v<std::int64_t, i64> && std::is_same_v<decltype(UINT64_C(1)), u64>);

TN_KERNEL TN_LAUNCH_BOUNDS(128, 2) void every_intrinsic(u32* words, f32* floats, i32 count) {
  using namespace intrinsic;
  alignas(16) TN_SHARED u32 tile[128];
  async_copy_16(tile, words, count);
  intrinsic::async_commit();
  intrinsic::async_wait(1);
  intrinsic::barrier();
  warp_barrier();

  const u32 word = tile[thread_idx_x() + thread_idx_y() + thread_idx_z()];
  const f32 x = floats[block_idx_x() + block_idx_y() + block_idx_z()];
  words[0] = block_dim_x() + block_dim_y() + block_dim_z() + grid_dim_x() + grid_dim_y() +
             grid_dim_z() + intrinsic::lane_id();
  words[1] = intrinsic::shuffle(word, count) + shuffle_xor(word, 1) + ballot(word > 3);
  words[2] = pack_f16(x, 1) + pack_bf16(x, 1);
  floats[0] = intrinsic::fast_exp2(x) + intrinsic::fast_log2(x) + intrinsic::fast_sin(x) +
              intrinsic::fast_cos(x) + intrinsic::fast_tanh(x) + intrinsic::fast_rsqrt(x) +
              intrinsic::fast_reciprocal(x) + unpack_f16(static_cast<u16>(word));
  if constexpr (target::has(Capability::fp8)) {
    words[3] = pack_e4m3fn(x, 1) + pack_e5m2(x, 1);
    floats[1] = unpack_e4m3fn(static_cast<u8>(word));
  }
  if (count < 0) intrinsic::trap();
}

struct Table {
  i32 entries[256];
};

TN_KERNEL void look_up(const Table& table, i32* out) { *out = table.entries[*out]; }

TN_KERNEL void publish(u32* flag) { atomic_add(flag, 1, Order::release, Scope::system); }

TN_KERNEL void greet(f32 value) { print("hello", value); }
