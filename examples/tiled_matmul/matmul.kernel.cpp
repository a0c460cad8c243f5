// C = A x B for row-major matrices of any size, without one index calculation or bounds check.
#include <tenon/device.hpp>

using namespace tenon;

// A block computes 64 x 64 of C, and each of its threads 4 x 4 of that.
TN_KERNEL TN_LAUNCH_BOUNDS(256) void tiled_matmul(f32* c_data, const f32* a_data, const f32* b_data,
                                                  i32 m, i32 n, i32 k) {
  const auto a = Tensor{a_data, row_major(m, k)}.masked();
  const auto b = Tensor{b_data, row_major(k, n)}.masked();
  const auto c = Tensor{c_data, row_major(m, n)}.masked();
  constexpr auto threads = row_major<16, 16>();
  const i32 thread = thread_idx().x;
  const Index3<i32> block = block_idx();

  TN_SHARED ArrayTensor<f32, row_major<64, 16>()> a_tile;
  TN_SHARED ArrayTensor<f32, row_major<16, 64>()> b_tile;
  const auto my_rows = a_tile.view().distribute(row_major<16, 1>(), thread / 16);
  const auto my_columns = b_tile.view().distribute(row_major<1, 16>(), thread % 16);
  ArrayTensor<f32, row_major<4, 4>()> sums{};

  for (i32 step = 0; step < ceil_div(k, 16); ++step) {
    // What lies past an edge arrives as zero, and adds nothing.
    copy(a_tile, a.tile<64, 16>(block.y, step), threads, thread);
    copy(b_tile, b.tile<16, 64>(step, block.x), threads, thread);
    barrier();
#pragma unroll
    for (i32 p = 0; p < 16; ++p) {
      for (i32 i = 0; i < 4; ++i) {
        for (i32 j = 0; j < 4; ++j) sums(i, j) += my_rows(i, p) * my_columns(p, j);
      }
    }
    barrier();
  }
  copy(c.tile<64, 64>(block.y, block.x).distribute(threads, thread), sums);
}
