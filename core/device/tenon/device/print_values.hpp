/// \file
/// How vectors, complex numbers and tensors print.
#pragma once

#include <tenon/device/complex.hpp>
#include <tenon/device/tensor.hpp>

namespace tenon {

/// Prints as `[1, 2, 3, 4]`.
template <typename T, int N>
TN_INLINE void print_to(Printer& out, const Simd<T, N>& vector) {
  out('[', vector[0]);
#pragma nounroll
  for (int lane = 1; lane < N; ++lane) out(", ", vector[lane]);
  out(']');
}

/// Prints as `1.5-2i`.
template <typename T>
TN_INLINE void print_to(Printer& out, const Complex<T>& number) {
  bool has_sign = false;
  if constexpr (!is_simd<T>) has_sign = signbit(number.im);
  out(number.re, has_sign ? "" : "+", number.im, 'i');
}

namespace detail {

/// Prints the part of `tensor` whose coordinates start with `outer`.
template <typename TensorType, typename... Outer>
TN_INLINE void print_part(Printer& out, const TensorType& tensor, Outer... outer) {
  constexpr i32 depth = sizeof...(Outer);
  if constexpr (depth == TensorType::rank) {
    if (tensor.count_inside(outer...) == 0) return out('_');
    out(tensor.load(outer...));
  } else {
    constexpr i64 most_values = 1024;
    constexpr i64 ends = 3;
    const i64 extent = tensor.template extent<depth>();
    const bool elided = size(tensor.layout()) > most_values && extent > 2 * ends;
    out('[');
#pragma nounroll
    for (i64 i = 0; i < extent; ++i) {
      if (i > 0 && depth + 1 == TensorType::rank) out(", ");
      if (i > 0 && depth + 1 < TensorType::rank) out(",\n", SizedString{{"        ", depth + 1}});
      if (elided && i == ends) {
        out("...");
        i = extent - ends - 1;
      } else {
        print_part(out, tensor, outer..., i);
      }
    }
    out(']');
  }
}

}  // namespace detail

/// Prints as nested lists, a row to a line, with `_` for what lies past an edge. A tensor of more
/// than 1,024 values shows three at each end of each mode.
template <typename Pointer, typename LayoutType, typename Edges, i32 Width>
TN_INLINE void print_to(Printer& out, const Tensor<Pointer, LayoutType, Edges, Width>& tensor) {
  detail::print_part(out, tensor);
}

/// Prints as its `view()`.
template <typename T, auto ArrayLayout>
TN_INLINE void print_to(Printer& out, const ArrayTensor<T, ArrayLayout>& array) {
  out(array.view());
}

}  // namespace tenon
