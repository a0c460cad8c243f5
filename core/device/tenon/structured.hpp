/// \file
/// The pieces of structured kernels: a `RingBuffer` of shared tiles, a `TileLoader` that fills it,
/// an `Mma` that consumes it, an `Epilogue` that writes out, and a `TileScheduler`. They rest on a
/// plugin's atoms, which they take as template arguments.
#pragma once

#include <tenon/device.hpp>
#include <tenon/structured/atoms.hpp>
#include <tenon/structured/chained_atom.hpp>
#include <tenon/structured/chunk_epilogue.hpp>
#include <tenon/structured/epilogue.hpp>
#include <tenon/structured/fragment.hpp>
#include <tenon/structured/lane_transpose.hpp>
#include <tenon/structured/mma.hpp>
#include <tenon/structured/register_atoms.hpp>
#include <tenon/structured/result_patch.hpp>
#include <tenon/structured/ring_buffer.hpp>
#include <tenon/structured/row_epilogue.hpp>
#include <tenon/structured/shared_tile.hpp>
#include <tenon/structured/staged_block.hpp>
#include <tenon/structured/staged_pipeline.hpp>
#include <tenon/structured/staged_tile.hpp>
#include <tenon/structured/tensor_memory_atom.hpp>
#include <tenon/structured/tile_feed.hpp>
#include <tenon/structured/tile_loader.hpp>
#include <tenon/structured/tile_scheduler.hpp>
#include <tenon/structured/tile_source.hpp>
#include <tenon/structured/tiling.hpp>
#include <tenon/structured/warp_sum.hpp>
#include <tenon/structured/window_atom.hpp>

// The headers of the atoms that the target lists, if it has any.
#if __has_include(<tenon/target_atoms.hpp>)
#include <tenon/target_atoms.hpp>
#endif
