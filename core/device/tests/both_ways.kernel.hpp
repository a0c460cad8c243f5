/// \file
/// Applies a function to arrays twice: to one number at a time, and to vectors.
#pragma once

#include <tenon/device.hpp>

/// Each call appends two rows to `out`. The launch has one thread for each element.
template <typename Out>
struct BothWays {
  static constexpr int lanes = 8;
  Out* out;

  template <typename Function, typename... In>
  void operator()(Function function, const In*... in) {
    using namespace tenon;
    const i64 count = i64{grid_dim().x} * block_dim().x;
    const i64 i = global_idx().x;
    out[i] = cast<Out>(function(in[i]...));
    if (i < count / lanes) {
      const auto result = cast<Out>(function(Simd<In, lanes>::load_aligned(in + lanes * i)...));
      result.store_aligned(out + count + lanes * i);
    }
    out += 2 * count;
  }
};
