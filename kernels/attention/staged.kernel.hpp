/// \file
/// The shape of the staged attention's blocks, on which its planner and its kernel agree.
#pragma once

#include <stdint.h>

namespace tenon::kernels::attention {

struct StagedShape {
  int32_t row_warps;    ///< How many warps share the rows of a tile.
  int32_t value_warps;  ///< How many repeat each one's scores, to share the columns of the values.
  int32_t warp_rows;
  int32_t step;                    ///< The keys of a stage.
  int32_t stages;                  ///< More than two only with asynchronous copies.
  int32_t key_width, value_width;  ///< Rounded up to multiples of 32.
  bool chunked;                    ///< Whether all rows are dense and made of aligned chunks.
  bool is_padded;                  ///< Whether either width was rounded.
  bool is_asynchronous;            ///< Whether copies to shared memory are.

  constexpr int32_t warps() const { return row_warps * value_warps; }
  constexpr int32_t rows() const { return row_warps * warp_rows; }
  constexpr int32_t warp_columns() const { return value_width / value_warps; }
};

/// What a row of f32 in shared memory is padded with, to spread a column over the banks.
inline constexpr int32_t float_padding = 4;

}  // namespace tenon::kernels::attention
