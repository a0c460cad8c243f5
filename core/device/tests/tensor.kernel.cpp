#include <tenon/device.hpp>

using namespace tenon;

/// Writes into each element the tile, the thread and the place in its share that reached it.
TN_KERNEL void label(i32* out, i32 rows, i32 columns) {
  const auto tile =
      Tensor{out, row_major(rows, columns)}.masked().tile<6, 20>(block_idx().y, block_idx().x);
  const auto share = tile.distribute(column_major<4, 8>(), thread_idx().x);
  const i32 block = block_idx().y * grid_dim().x + block_idx().x;
  for (i32 i = 0; i < size(share.layout()); ++i) {
    share.store(share.load(i) + block * 10'000 + thread_idx().x * 100 + i, i);
  }
}

/// The same, for nested modes on both sides.
TN_KERNEL void label_nested(i32* out) {
  const Tensor blocked{out, blocked_product(row_major<2, 4>(), row_major<4, 2>())};
  constexpr auto threads = blocked_product(column_major<2, 2>(), row_major<2, 2>());
  const auto share = blocked.distribute(threads, thread_idx().x);
  for (i32 i = 0; i < 2; ++i) {
    for (i32 j = 0; j < 2; ++j) share(i, j) = thread_idx().x * 100 + i * 10 + j;
  }
}

/// Transposes through swizzled shared memory. Each tile's sum of what it loaded shows the zeros.
template <typename T, bool Async>
TN_KERNEL void transpose(T* out, i32* sums, const T* in, i32 rows, i32 columns, i32 pitch) {
  constexpr i32 width = 16 / sizeof(T);
  TN_SHARED ArrayTensor<T, compose(Swizzle<2, 3, 2>{}, row_major<16, 32>())> staged;
  const auto from =
      Tensor{in, Layout{tuple(rows, columns), tuple(pitch, 1_c)}}.masked().template tile<16, 32>(
          block_idx().y, block_idx().x);
  const auto to = Tensor{out, row_major(columns, rows)}.masked().template tile<32, 16>(
      block_idx().x, block_idx().y);
  constexpr auto threads = row_major<8, 4>();
  fill(staged.view().distribute(threads, thread_idx().x), 99);
  barrier();
  if constexpr (Async) {
    async_copy(staged.view().template vectorize<1, width>(), from.template vectorize<1, width>(),
               threads);
    async_commit();
    async_wait();
  } else {
    copy(staged.view().template vectorize<1, width>(), from.template vectorize<1, width>(),
         threads);
  }
  barrier();
  copy(to.transposed(), staged, threads);
  for (i32 i = thread_idx().x; i < 16 * 32; i += 32) atomic_add(sums, staged(i));
}

/// Sums rows of 128 through a pipeline that keeps two copies in flight.
TN_KERNEL void pipeline(i32* out, const i32* in, i32 rows) {
  constexpr i32 stages = 3;
  TN_SHARED ArrayTensor<i32, row_major<stages, 128>()> ring;
  const auto source = Tensor{in, row_major(rows, 128_c)}.vectorize<1, 4>();
  const auto start = [&](i32 row) {
    if (row < rows)
      async_copy(ring.view().vectorize<1, 4>().slice<0>(row % stages), source.slice<0>(row),
                 row_major<32>());
    async_commit();
  };
  start(0);
  start(1);
  i32 sum = 0;
  for (i32 row = 0; row < rows; ++row) {
    async_wait<1>();
    barrier();
    start(row + 2);
    sum += ring(row % stages, 127 - thread_idx().x);
  }
  out[thread_idx().x] = sum;
}

/// Converts through registers, in vectors that lie along the first mode and run over both edges.
TN_KERNEL void convert(f32* out, const i16* in, i32 rows, i32 columns) {
  const auto tile_of = [&](auto* data) {
    return Tensor{data, column_major(rows, columns)}
        .masked()
        .template tile<8, 2>(block_idx().x, block_idx().y)
        .template vectorize<4, 1>();
  };
  ArrayTensor<f32, column_major<8, 2>()> registers;
  copy(registers.view().vectorize<4, 1>(), tile_of(in));
  copy(tile_of(out), registers.view().vectorize<4, 1>());
}

/// Reads a window of run-time extents a row at a time, with -1 for what lies outside.
TN_KERNEL void window(i32* out, const i32* in, i32 rows, i32 columns, i32 height, i32 width) {
  const auto tile =
      Tensor{in, row_major(rows, columns)}.masked().tile(tuple(height, width), tuple(1, 1));
  for (i32 i = 0; i < height; ++i) {
    for (i32 j = 0; j < width; ++j) *out++ = tile.slice<0>(i).load_or(-1, j);
  }
}

/// Reaches before a 2 x 2 matrix that starts at `data[4]`, as a stencil does at its edge.
TN_KERNEL void reach_back(i32* data, i32 side) {
  const auto matrix = Tensor{data + 4, row_major(side, side)}.masked();
  matrix.store(99, -1, 0);
  data[0] = matrix.load_or(-1, -1, 1) + matrix.load_or(-1, 1, -1) +
            matrix.slice<0>(-1).load_or(-1, 1) + matrix.tile<1, 2>(-1, 0).load_or(-1, 0, 1);
}

TN_KERNEL void copy_rows(i32* out, i32 out_rows, const i32* in, i32 in_rows) {
  copy(Tensor{out, row_major(out_rows, 3_c)}, Tensor{in, column_major(in_rows, 3_c)});
}
