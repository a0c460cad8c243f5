// The example of docs/structured-kernels.md: a linear layer with its bias and ReLU fused.
#include <tenon/structured.hpp>

using namespace tenon;

/// y = max(x * transpose(weights) + bias, 0). Launch one group of `Matrix::threads` and one more
/// warp.
template <PipelinedMatrixAtom Matrix, BulkCopyAtom Copy>
TN_KERNEL void linear_relu(const TensorMap& x, const TensorMap& weights, const f32* bias,
                           const TensorMap& y, i32 m, i32 n, i32 k) {
  using T = typename Matrix::A;
  struct Stage {
    OperandTile<T, Matrix::m, 64, Major::k> a;
    OperandTile<T, Matrix::n, 64, Major::k> b;
  };
  using Ring = RingBuffer<Stage, 3, Copy>;
  using Output = Epilogue<Matrix, Copy, T, Matrix::m>;
  struct Shared {
    typename Ring::Storage ring;
    typename Output::Storage output;
  };
  constexpr int consumer_warps = Matrix::threads / warp_size;

  auto& shared = aligned_shared<Shared>();
  Ring ring{shared.ring};
  if (thread_idx().x == 0) ring.initialize(consumer_warps);
  barrier();
  const TileGrid grid{1, ceil_div(m, Matrix::m), ceil_div(n, Matrix::n), 8};
  const TileScheduler scheduler{grid, Team{}, block_idx().x, grid_dim().x};
  const int steps = ceil_div(k, 64);

  if (const int warp_index = warp::broadcast(warp_idx()); warp_index < consumer_warps) {
    Output epilogue{shared.output, y, warp_index};
    for (const auto job : scheduler) {
      Mma<Matrix, Ring> mma{0};
      for (int step = 0; step < steps; ++step) {
        mma.accumulate(ring.consume());
        epilogue.advance();
      }
      epilogue.store(job.tile(), mma.finish(), m, n,
                     [&](f32 sum, ElementCoord at) { return max(sum + bias[at.column], 0.0F); });
    }
  } else if (Copy::elect()) {
    const TileLoader<Copy, decltype(Stage::a), Side::a> a{x, {.rows = Matrix::m}};
    const TileLoader<Copy, decltype(Stage::b), Side::b> b{weights, {.rows = Matrix::n}};
    for (const auto job : scheduler) {
      for (int step = 0; step < steps; ++step) {
        const auto [stage, filled] = ring.produce(a.bytes() + b.bytes());
        a.load(stage.a, job.tile(), step, filled);
        b.load(stage.b, job.tile(), step, filled);
      }
    }
  }
}
