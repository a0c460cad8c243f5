#include "kernels/elementwise/add.kernel.hpp"

#include <type_traits>

#include <tenon/device.hpp>

namespace tenon::kernels::portable_add {

template <int rank, typename T>
TN_INLINE auto view(T* first, const Walk& walk, const i64 (&strides)[max_rank]) {
  i64 used_extents[rank];
  i64 used_strides[rank];
#pragma unroll
  for (int axis = 0; axis < rank; ++axis) {
    used_extents[axis] = walk.extents[axis];
    used_strides[axis] = strides[axis];
  }
  return Tensor{first, strided(used_extents, used_strides)};
}

/// As in PyTorch, both inputs become `Out` first, and narrow floats are then summed in f32.
template <typename Input, typename Other, typename Out, int rank>
TN_KERNEL void add(const Input* input, const Other* other, Out* out, const Walk& walk,
                   std::conditional_t<is_float<Out>, Widened<Out>, i64> alpha) {
  using Sum = Widened<Out>;
  const Sum scale = cast<Sum>(alpha);
  const auto add_scaled = [scale](auto x, auto y) {
    if constexpr (std::is_same_v<Out, bool>) {
      return x || (y && decltype(y)(scale));
    } else {
      return cast<Sum>(cast<Out>(x)) + cast<Sum>(cast<Out>(y)) * scale;
    }
  };
  elementwise(view<rank>(out, walk, walk.out_strides), add_scaled,
              view<rank>(input, walk, walk.input_strides),
              view<rank>(other, walk, walk.other_strides));
}

}  // namespace tenon::kernels::portable_add
