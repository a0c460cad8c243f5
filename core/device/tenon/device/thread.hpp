/// \file
/// Where a thread is in its launch, and how it waits for the rest of its block.
#pragma once

#include <tenon/device/annotations.hpp>
#include <tenon/device/intrinsics.hpp>

namespace tenon {

/// A position or an extent along the three axes of a launch.
template <typename T>
struct Index3 {
  T x, y, z;
};

/// The thread's position in its block.
TN_INLINE Index3<i32> thread_idx() {
  return {intrinsic::thread_idx_x(), intrinsic::thread_idx_y(), intrinsic::thread_idx_z()};
}

/// The block's position in the grid.
TN_INLINE Index3<i32> block_idx() {
  return {intrinsic::block_idx_x(), intrinsic::block_idx_y(), intrinsic::block_idx_z()};
}

/// The block's extents, in threads.
TN_INLINE Index3<i32> block_dim() {
  using namespace intrinsic;
  const tn_dim3& block = detail::launch_header().block;
  return {has_block_dim_x ? block_dim_x() : static_cast<i32>(block.x),
          has_block_dim_y ? block_dim_y() : static_cast<i32>(block.y),
          has_block_dim_z ? block_dim_z() : static_cast<i32>(block.z)};
}

/// The grid's extents, in blocks.
TN_INLINE Index3<i32> grid_dim() {
  using namespace intrinsic;
  const tn_dim3& grid = detail::launch_header().grid;
  return {has_grid_dim_x ? grid_dim_x() : static_cast<i32>(grid.x),
          has_grid_dim_y ? grid_dim_y() : static_cast<i32>(grid.y),
          has_grid_dim_z ? grid_dim_z() : static_cast<i32>(grid.z)};
}

/// The thread's position in the whole launch.
TN_INLINE Index3<i64> global_idx() {
  const Index3<i32> block = block_idx();
  const Index3<i32> extent = block_dim();
  const Index3<i32> thread = thread_idx();
  return {i64{block.x} * extent.x + thread.x, i64{block.y} * extent.y + thread.y,
          i64{block.z} * extent.z + thread.z};
}

/// How many threads the block has.
TN_INLINE i32 block_threads() {
  const Index3<i32> extent = block_dim();
  return extent.x * extent.y * extent.z;
}

/// The thread's rank in its block, with x varying fastest.
TN_INLINE i32 linear_thread_idx() {
  const Index3<i32> extent = block_dim();
  const Index3<i32> thread = thread_idx();
  return (thread.z * extent.y + thread.y) * extent.x + thread.x;
}

/// The thread's rank in its warp.
TN_INLINE i32 lane_id() {
  return intrinsic::has_lane_id ? intrinsic::lane_id() : linear_thread_idx() & (warp_size - 1);
}

/// The warp's rank in its block.
TN_INLINE i32 warp_idx() {
  return static_cast<i32>(static_cast<u32>(linear_thread_idx()) / warp_size);
}

/// Waits for every thread of the block that has not returned, and orders their accesses to shared
/// and global memory. They must all reach the same barrier.
TN_INLINE void barrier() { intrinsic::barrier(); }

/// Stops the kernel and fails its launch.
[[noreturn]] TN_INLINE void trap() {
  intrinsic::trap();
  __builtin_unreachable();
}

/// `count / step`, rounded up, for `count >= 0` and `step > 0`. It never overflows.
template <typename Count, typename Step>
constexpr auto ceil_div(Count count, Step step) {
  return count / step + (count % step != 0 ? 1 : 0);
}

}  // namespace tenon
