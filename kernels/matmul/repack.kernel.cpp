/// \file
/// Copies 16-bit matrices between two layouts of the same extents, at any alignment.
#include "kernels/matmul/repack.kernel.hpp"

#include <tenon/device.hpp>

namespace tenon::kernels::matmul {

/// Warps take runs of a line in turn, so any grid will do.
TN_KERNEL TN_LAUNCH_BOUNDS(repack_threads) void repack(u16* to, const Lines& into, const u16* from,
                                                       const Lines& out_of) {
  constexpr int run_length = repack_lane_elements * warp_size;
  const i64 line_runs = ceil_div(into.length, run_length);
  const i64 runs = line_runs * into.count * into.batch;
  const i64 warps = i64{grid_dim().x} * (repack_threads / warp_size);

  for (i64 run = global_idx().x / warp_size; run < runs; run += warps) {
    const i64 first = run % line_runs * run_length + lane_id();
    const i64 line = run / line_runs % into.count;
    const i64 matrix = run / line_runs / into.count;
    const u16* const source = from + matrix * out_of.batch_stride + line * out_of.line_stride;
    u16* const target = to + matrix * into.batch_stride + line * into.line_stride;

    // All the loads come first, so that they wait for memory together.
    u16 held[repack_lane_elements];
#pragma unroll
    for (int i = 0; i < repack_lane_elements; ++i) {
      const i64 at = first + i * warp_size;
      if (at < into.length) held[i] = source[at * out_of.step];
    }
#pragma unroll
    for (int i = 0; i < repack_lane_elements; ++i) {
      const i64 at = first + i * warp_size;
      if (at < into.length) target[at * into.step] = held[i];
    }
  }
}

}  // namespace tenon::kernels::matmul
