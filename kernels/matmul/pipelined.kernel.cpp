/// \file
/// A persistent matmul with specialised warps. One thread feeds a ring of tiles through the copy
/// engine, and groups of warps multiply them while their last results drain out.
#include "kernels/matmul/pipelined.kernel.hpp"

#include <tenon/structured.hpp>

namespace tenon::kernels::matmul {

/// One block. `Cluster` is a `ClusterAtom`, or `void` for teams of one block.
template <PipelinedMatrixAtom Matrix, BulkCopyAtom Copy, typename Cluster, PipelineShape shape>
struct Pipeline {
  using T = typename Matrix::A;
  static constexpr Team team = shape.team;
  static constexpr int rows = shape.consumers * Matrix::m;
  static constexpr int group_warps = Matrix::threads / warp_size;
  static constexpr int consumer_warps = shape.consumers * group_warps;

  struct Stage {
    OperandTile<T, rows, shape.depth, shape.a> a;
    OperandTile<T, Matrix::n, shape.depth, shape.b> b;
  };
  using Output = Epilogue<Matrix, Copy, T, rows>;
  // The ring gets all the memory that is left. One alignment is lost in front of the stages, and
  // their barriers take up another.
  static constexpr int stages =
      (target::max_shared_bytes - sizeof(typename Output::Storage) - 2 * alignof(Stage)) /
      sizeof(Stage);
  using Ring = RingBuffer<Stage, stages, Copy, team.tiles()>;

  struct Shared {
    typename Ring::Storage ring;
    typename Output::Storage output;
  };
  static_assert(sizeof(Shared) + alignof(Shared) <= target::max_shared_bytes);

  const PipelineWork& work;
  Shared& shared = aligned_shared<Shared>();
  Ring ring{shared.ring};
  TileScheduler scheduler{work.grid, team, block_idx().x, grid_dim().x};

  TN_INLINE void produce(const TensorMap& a_map, const TensorMap& b_map) {
    const TileLoader<Copy, decltype(Stage::a), Side::a, team> a{a_map, work.a};
    const TileLoader<Copy, decltype(Stage::b), Side::b, team> b{b_map, work.b};
    const int first = team.split_of(block_idx().x) * work.steps;
    // The consumers' stores follow these loads, so they need no wait of their own.
    wait_for_earlier_work();

    for (const auto job : scheduler) {
      const TileCoord tile = job.tile();
      for (int k = first; k < first + work.steps; ++k) {
        const auto [stage, filled] = ring.produce(a.bytes() + b.bytes());
        a.load(stage.a, tile, k, filled);
        b.load(stage.b, tile, k, filled);
      }
    }
    ring.drain();
  }

  TN_INLINE void consume(const TensorMap& c_map, int warp_index) {
    Output epilogue{shared.output, c_map, warp_index};
    for (const auto job : scheduler) {
      Mma<Matrix, Ring> mma{warp_index / group_warps};
      for (int k = 0; k < work.steps; ++k) {
        mma.accumulate(ring.consume());
        epilogue.advance();
      }
      epilogue.store(job.tile(), mma.finish());
    }
  }

  /// A team that splits K has a single tile, after which its stages are free to carry the sums.
  TN_INLINE void consume_split(const TensorMap& c_map, int warp_index) {
    using Total = SplitSum<Cluster, typename Matrix::Fragment, consumer_warps, team.splits>;
    static_assert(team.tiles() == 1 &&
                  sizeof(typename Total::Storage) <= sizeof shared.ring.stages);
    Total total{reinterpret_cast<typename Total::Storage&>(shared.ring.stages), warp_index};
    Output epilogue{shared.output, c_map, warp_index};

    Mma<Matrix, Ring> mma{warp_index / group_warps};
    for (int k = 0; k < work.steps; ++k) mma.accumulate(ring.consume());
    const TileCoord tile = scheduler.begin().tile();
    if (auto& sum = mma.finish(); total.join(sum)) epilogue.store(tile, sum);
  }
};

template <typename Matrix, typename Copy, typename Cluster, PipelineShape shape>
TN_KERNEL TN_LAUNCH_BOUNDS((shape.consumers + 1) * Matrix::threads,
                           1) void pipelined(const TensorMap& a, const TensorMap& b,
                                             const TensorMap& c, PipelineWork work) {
  Pipeline<Matrix, Copy, Cluster, shape> block{work};
  if (thread_idx().x == 0) block.ring.initialize(block.consumer_warps);
  barrier();
  if constexpr (shape.team.tiles() > 1) Cluster::rendezvous();
  let_later_work_start();

  // The broadcast shows the compiler that all lanes agree, so it keeps one copy of what follows.
  const int warp_index = warp::broadcast(thread_idx().x / warp_size);
  if (warp_index >= block.consumer_warps) {
    Matrix::template become_producer<shape.consumers>();
    if (warp_index == block.consumer_warps && Copy::elect()) block.produce(a, b);
  } else {
    Matrix::template become_consumer<shape.consumers>();
    if constexpr (shape.team.splits == 1) {
      block.consume(c, warp_index);
    } else {
      block.consume_split(c, warp_index);
    }
  }
}

}  // namespace tenon::kernels::matmul
