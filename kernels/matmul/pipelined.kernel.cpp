/// \file
/// A persistent matmul with specialised warps. One thread feeds a ring of tiles through the copy
/// engine, and groups of warps multiply them while their last results drain out.
#include "kernels/matmul/pipelined_output.kernel.hpp"
#include "kernels/matmul/promoted_mma.kernel.hpp"
#include "kernels/matmul/seam_sum.kernel.hpp"
#include "kernels/matmul/split_sum.kernel.hpp"
#include "kernels/matmul/stream_scheduler.kernel.hpp"

namespace tenon::kernels::matmul {

/// One block. `Cluster` is a `ClusterAtom`, or `void` for teams of one block.
template <PipelinedMatrixAtom Matrix, BulkCopyAtom Copy, typename Cluster, PipelineShape shape,
          typename Fusion>
struct Pipeline {
  static constexpr Team team = shape.team;
  static constexpr int rows = shape.consumers * Matrix::m;
  /// A gated tile of B is a strip of gates, and a strip of the columns that they multiply.
  static constexpr int strips = Fusion::is_gated ? 2 : 1;
  static constexpr int columns = Matrix::n * max(shape.promoted, 1) / strips;
  static constexpr int group_warps = Matrix::threads / warp_size;
  static constexpr int consumer_warps = shape.consumers * group_warps;

  using ATile = OperandTile<typename Matrix::A, rows, shape.depth, shape.a>;
  using BTile = OperandTile<typename Matrix::B, columns * strips, shape.depth, shape.b>;
  struct Stage {
    ATile a;
    BTile b;
  };
  using Output = TileOutput<Matrix, Copy, Fusion, shape, rows, columns>;
  // The ring gets all the memory that is left. One alignment is lost in front of the stages, and
  // their barriers take up another.
  static constexpr int stages =
      (target::max_shared_bytes - sizeof(typename Output::Storage) - 2 * alignof(Stage)) /
      sizeof(Stage);
  using Ring = RingBuffer<Stage, stages, Copy, team.tiles()>;
  using Multiplier = std::conditional_t<shape.promoted == 0, Mma<Matrix, Ring>,
                                        PromotedMma<Matrix, Ring, max(shape.promoted, 1)>>;
  using Sum = std::remove_reference_t<decltype(std::declval<Multiplier>().finish())>;

  struct Shared {
    typename Ring::Storage ring;
    typename Output::Storage output;
  };
  static_assert(sizeof(Shared) + alignof(Shared) <= target::max_shared_bytes);

  const PipelineWork& work;
  const Results& results;
  Shared& shared = aligned_shared<Shared>();
  Ring ring{shared.ring};
  StreamScheduler scheduler{work.grid,     team,
                            work.steps,    shape.has_seams ? work.streamed : 0,
                            block_idx().x, grid_dim().x};

  TN_INLINE TilePlace locate(TileCoord tile) const {
    RowTile own{tile.batch, tile.row * rows};
    if constexpr (shape.is_grouped) own = locate_group_rows(results, tile.row, rows);
    const Position first{static_cast<int>(own.top), tile.column * columns};
    return {{static_cast<int>(own.matrix), min(first.row, work.last_corner.row),
             min(first.column, work.last_corner.column)},
            first,
            static_cast<int>(shape.is_grouped ? own.top + own.count : results.m)};
  }

  TN_INLINE bool is_spare(const StreamScheduler::Share& share) const {
    return shape.is_grouped && locate_group_rows(results, share.tile().row, rows).count == 0;
  }

  TN_INLINE void produce(const TensorMap& a_map, const TensorMap& b_map) {
    const TileLoader<Copy, ATile, Side::a, team> a{a_map, work.a};
    const TileLoader<Copy, BTile, Side::b, team, strips> b{b_map, work.b};
    const int split = team.split_of(block_idx().x) * work.steps;
    if constexpr (!shape.is_grouped) {
      // The earlier kernel's last moments hide the wait for what must come from memory. Asking
      // for more than half a ring holds up the loads that follow.
      const auto share = *scheduler.begin();
      const ElementCoord corner = locate(share.tile()).corner;
      for (int k = share.begin; k < min(share.begin + stages / 2, share.end); ++k) {
        if (work.a.is_last_use != 0)
          a.prefetch(ATile::locate(corner.row, (split + k) * shape.depth), corner.batch);
        if (work.b.is_last_use != 0)
          b.prefetch(BTile::locate(corner.column, (split + k) * shape.depth), corner.batch);
      }
      // The consumers touch memory only after these loads, so they need no wait of their own.
      wait_for_earlier_work();
    }

    for (const auto share : scheduler) {
      if (is_spare(share)) continue;
      const ElementCoord corner = locate(share.tile()).corner;
      for (int k = split + share.begin; k < split + share.end; ++k) {
        const auto [stage, filled] = ring.produce(a.bytes() + b.bytes());
        a.load_at(stage.a, ATile::locate(corner.row, k * shape.depth), corner.batch, filled);
        b.load_at(stage.b, BTile::locate(corner.column, k * shape.depth), corner.batch, filled);
      }
    }
    ring.drain();
  }

  /// Starts all of a share's products, and behind them prepares its output.
  TN_INLINE TilePlace multiply(const StreamScheduler::Share& share, Multiplier& mma,
                               Output& output) {
    const auto take_steps = [&](int count) {
      for (; count > 0; --count) {
        mma.accumulate(ring.consume());
        output.advance();
      }
    };
    // A lone group's last products are too few to hide the wait for the fusion's inputs, and it has
    // registers to hold them. It reads them after one stage, which shows that earlier work is over.
    constexpr bool reads_first = shape.consumers == 1 && !Fusion::is_plain;
    const int steps = share.end - share.begin;
    take_steps(reads_first ? 1 : steps);
    const TilePlace place = locate(share.tile());
    output.prepare(place);
    if constexpr (reads_first) take_steps(steps - 1);
    return place;
  }

  TN_INLINE void consume(const TensorMap& c_map, int warp_index) {
    Output output{shared.output, c_map, results, warp_index};
    for (const auto share : scheduler) {
      if (is_spare(share)) continue;
      Multiplier mma{warp_index / group_warps};
      const TilePlace place = multiply(share, mma, output);
      Sum& sum = mma.finish();
      if (!shape.has_seams || share.seam < 0 || meet(share.seam, warp_index).join(sum)) {
        output.store(place, sum);
      }
    }
  }

  TN_INLINE SeamSum<Sum> meet(int seam, int warp_index) const {
    const int block = seam * team.size() + block_idx().x % team.size();
    return {work.seam_states, work.seam_sums, block * consumer_warps + warp_index};
  }

  /// A team that splits K has a single tile, after which its stages are free to carry the sums.
  TN_INLINE void consume_split(const TensorMap& c_map, int warp_index) {
    using Total = SplitSum<Cluster, Sum, consumer_warps, team.splits>;
    static_assert(team.tiles() == 1 &&
                  sizeof(typename Total::Storage) <= sizeof shared.ring.stages);
    Total total{reinterpret_cast<typename Total::Storage&>(shared.ring.stages), warp_index};
    Output output{shared.output, c_map, results, warp_index};

    Multiplier mma{warp_index / group_warps};
    const TilePlace place = multiply(*scheduler.begin(), mma, output);
    if (Sum& sum = mma.finish(); total.join(sum)) output.store(place, sum);
  }
};

template <typename Matrix, typename Copy, typename Cluster, PipelineShape shape, typename Fusion>
TN_KERNEL TN_LAUNCH_BOUNDS((shape.consumers + 1) * Matrix::threads,
                           1) void pipelined(const TensorMap& a, const TensorMap& b,
                                             const TensorMap& c, const PipelineWork& work,
                                             const Results& results) {
  Pipeline<Matrix, Copy, Cluster, shape, Fusion> block{work, results};
  if (thread_idx().x == 0) block.ring.initialize(block.consumer_warps);
  barrier();
  if constexpr (shape.team.tiles() > 1) Cluster::rendezvous();
  let_later_work_start();
  if constexpr (shape.is_grouped) wait_for_earlier_work();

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

/// Unlike a fill, it lets the product set itself up while the kernel before it is finishing.
TN_KERNEL void clear_seams(u32* states, i32 count) {
  let_later_work_start();
  wait_for_earlier_work();
  for (int i = thread_idx().x; i < count; i += block_dim().x) states[i] = 0;
}

}  // namespace tenon::kernels::matmul
