// The peer of examples/tiled_matmul: the same algorithm, with its indices written by hand.
#include <tenon/device.hpp>

using namespace tenon;

TN_KERNEL TN_LAUNCH_BOUNDS(256) void indexed_matmul(f32* c, const f32* a, const f32* b, i32 m,
                                                    i32 n, i32 k) {
  const i32 y = thread_idx().x / 16;
  const i32 x = thread_idx().x % 16;
  const i32 row = block_idx().y * 64 + y;
  const i32 column = block_idx().x * 64 + x;

  alignas(64) TN_SHARED f32 a_tile[64][16];
  alignas(64) TN_SHARED f32 b_tile[16][64];
  f32 sums[4][4] = {};

  for (i32 depth = 0; depth < k; depth += 16) {
#pragma unroll
    for (i32 i = 0; i < 64; i += 16) {
      const bool inside = row + i < m && depth + x < k;
      a_tile[y + i][x] = inside ? a[i64{row + i} * k + depth + x] : 0;
    }
#pragma unroll
    for (i32 j = 0; j < 64; j += 16) {
      const bool inside = depth + y < k && column + j < n;
      b_tile[y][x + j] = inside ? b[i64{depth + y} * n + column + j] : 0;
    }
    barrier();
#pragma unroll
    for (i32 p = 0; p < 16; ++p) {
      for (i32 i = 0; i < 4; ++i) {
        for (i32 j = 0; j < 4; ++j) sums[i][j] += a_tile[y + 16 * i][p] * b_tile[p][x + 16 * j];
      }
    }
    barrier();
  }
#pragma unroll
  for (i32 i = 0; i < 4; ++i) {
#pragma unroll
    for (i32 j = 0; j < 4; ++j) {
      if (row + 16 * i < m && column + 16 * j < n)
        c[i64{row + 16 * i} * n + column + 16 * j] = sums[i][j];
    }
  }
}
