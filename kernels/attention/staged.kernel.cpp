/// \file
/// Attention on any matrix atom that takes its operands in registers. A block's threads bring the
/// keys and values through stages of shared memory, and each warp multiplies them by its own rows.
#include "kernels/attention/staged.kernel.hpp"

#include <tenon/structured.hpp>

#include "kernels/attention/key_feed.kernel.hpp"
#include "kernels/attention/warp_rows.kernel.hpp"

namespace tenon::kernels::attention {

template <typename Form, RegisterMatrixAtom Atom, StagedShape shape>
struct StagedAttention {
  using T = typename Form::Element;
  using Warp = WarpRows<Form, Atom, shape>;
  using Queries = StagedA<Atom, shape.rows(), shape.key_width, Major::k>;
  using Keys = StagedB<Atom, shape.step, shape.key_width, Major::k>;
  using Values = StagedB<Atom, shape.value_width, shape.step, Major::mn>;
  static constexpr int threads = shape.warps() * warp_size;

  union Shared {
    struct {
      Queries queries;
      StagedPipeline<Keys, Values, shape.stages> pipeline;
      typename Warp::Scratch scratch[shape.warps()];
    };
    typename Warp::Exit exits[shape.warps()];
  };

  TN_INLINE static void load_queries(Queries& queries, const Tile& tile) {
    const Arguments& arguments = tile.arguments;
    for (u32 chunk = thread_idx().x; chunk < Queries::rows * Queries::row_chunks;
         chunk += threads) {
      const Position at{i32(chunk / Queries::row_chunks),
                        i32(chunk % Queries::row_chunks * Queries::chunk_columns)};
      const Row row = tile.row(at.row);
      const i32 end = at.row < tile.rows.size() ? arguments.key_width : 0;
      if constexpr (shape.chunked && !Form::rotates) {
        const T* const from = tile.row_of<const T>(arguments.query, row);
        copy_chunk<shape.is_asynchronous>(
            queries.address(at), from + (at.column < end ? at.column : 0), at.column < end);
      } else {
        gather_chunk(queries.address(at), at.column, end,
                     [&](i32 column) { return Form::query(tile, row, column); });
      }
    }
  }

  /// Loads the queries, and calls `use` with each stage of keys and values.
  TN_INLINE static void stream(Shared& shared, const Tile& tile, Range range, auto use) {
    const Arguments& arguments = tile.arguments;
    KeyWalk<Form, shape> walk{tile, range};
    KeyFeed<Form, shape, Keys, false> keys{walk, arguments.key, arguments.key_width};
    KeyFeed<Form, shape, Values, true> values{walk, arguments.value, arguments.value_width};
    // Queries that are copied arrive with the first stage. Those that take work come behind all.
    if constexpr (!Form::rotates) load_queries(shared.queries, tile);
    shared.pipeline.fill(keys, values);
    if constexpr (Form::rotates) load_queries(shared.queries, tile);
    shared.pipeline.turn(keys, values, ceil_div(range.size(), shape.step), use);
  }

  TN_INLINE static void attend(const Tile& tile) {
    Shared& shared = *dynamic_shared<Shared>();
    const Range keys = tile.keys(shape.step);
    const i32 warp = warp::broadcast(thread_idx().x / warp_size);
    const Position corner{warp % shape.row_warps * shape.warp_rows,
                          warp / shape.row_warps * shape.warp_columns()};
    Warp rows{tile, corner, shared.scratch[warp]};
    if (keys.size() > 0) {
      stream(shared, tile, keys, [&, key = keys.first](const auto& stage) mutable {
        if (corner.row < tile.rows.size()) rows.advance(shared.queries, stage.a, stage.b, key);
        key += shape.step;
      });
    }
    rows.finish(shared.exits[warp], keys);
    Form::check(tile, keys, thread_idx().x, threads);
    barrier();
  }
};

/// The planner has worked out `SharedBytes` for the launch.
template <typename Form, typename Atom, StagedShape shape, int SharedBytes>
TN_KERNEL TN_LAUNCH_BOUNDS(shape.warps() * warp_size) void staged(const Arguments& arguments,
                                                                  const Tiling& tiling) {
  using Block = StagedAttention<Form, Atom, shape>;
  static_assert(sizeof(typename Block::Shared) <= SharedBytes);
  let_later_work_start();
  for (i32 number = block_idx().x; number < tiling.count; number += grid_dim().x) {
    // Every block gets here, and has by then worked out all that its tiles have in common.
    wait_for_earlier_work();
    const Tile tile = Tile::numbered(arguments, tiling, shape.rows(), number);
    if (tile.rows.size() > 0) Block::attend(tile);
  }
  check_sequences(arguments.batch);
}

}  // namespace tenon::kernels::attention
