/// \file
/// Applies a formula to the elements of tensors that broadcast. Other families use it too.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "kernels/elementwise/walk.kernel.hpp"
#include "kernels/registry/operation.hpp"

namespace tenon::kernels {

struct Formula {
  /// C++ for the result, in terms of vectors `x0`, `x1`... that hold the inputs in the type `T`,
  /// and of the numbers `a` and `b`. `T` is `Work`, or f32 if that is narrow. `raw0`, `raw1`... are
  /// the inputs in their own types; with no inputs, `raw0` is the index along the fastest axis.
  std::string expression;
  tn_dtype work;
  /// `a` and `b`, as `to_scalar` gives them.
  std::array<std::uint64_t, elementwise_map::max_scalars> scalars{};
  /// Whether a 0-d input becomes `T` directly, where others are rounded to `Work` first.
  bool keeps_precision = false;
};

constexpr std::size_t max_map_inputs = 8;

inline Formula conversion_from(tn_dtype dtype) { return {"converted<Out>(raw0)", dtype}; }

/// For a map with no inputs. `scalar` is as `to_scalar` gives it.
inline Formula constant(tn_dtype dtype, std::uint64_t scalar) {
  return {"decltype(x0)(a)", dtype, {scalar}};
}

/// A real attribute for a formula that works in `work`. Throws if that type cannot hold it.
std::uint64_t to_scalar(const Request& request, std::string_view name, tn_dtype work);
/// The same, for an element itself: where `to_scalar` would wrap an integer, this throws.
std::uint64_t to_held_scalar(const Request& request, std::string_view name, tn_dtype work);

/// The extents that all of `inputs` broadcast to. Throws if there are none.
Extents broadcast_all(std::span<const Layout> inputs);

/// The runner takes the addresses of `inputs`, and then that of `out`.
Runner prepare_map(const CertifiedDevice& device, const Formula& formula,
                   std::span<const Layout> inputs, const Layout& out);

/// Converts `input` to `out`'s type, and broadcasts it.
inline Runner prepare_conversion(const CertifiedDevice& device, const Layout& input,
                                 const Layout& out) {
  return prepare_map(device, conversion_from(input.dtype), {&input, 1}, out);
}

}  // namespace tenon::kernels
