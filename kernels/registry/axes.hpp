/// \file
/// A walk over several tensors at once, in as few axes as their strides allow.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <vector>

#include "kernels/registry/layout.hpp"

namespace tenon::kernels {

template <std::size_t tensors>
struct Axis {
  std::int64_t extent = 1;
  std::array<std::int64_t, tensors> strides{};  ///< In elements.
};

/// The axes of the last of `layouts`, to which the others broadcast, from its slowest to its
/// fastest. Those of extent 1 are dropped, and those that all the tensors step through as one are
/// merged. `skipped` says how many of each tensor's last axes take no part.
template <std::size_t tensors>
std::vector<Axis<tensors>> merged_axes(const std::array<const Layout*, tensors>& layouts,
                                       const std::array<std::size_t, tensors>& skipped = {}) {
  const std::size_t rank = layouts.back()->rank() - skipped.back();
  std::vector<Axis<tensors>> axes(rank);
  for (std::size_t tensor = 0; tensor < tensors; ++tensor) {
    const Layout& layout = *layouts[tensor];
    const std::size_t own_rank = layout.rank() - skipped[tensor];
    for (std::size_t own = 0; own < own_rank; ++own) {
      if (layout.extents[own] == 1) continue;
      Axis<tensors>& axis = axes[rank - own_rank + own];
      axis.extent = layout.extents[own];
      axis.strides[tensor] = layout.strides[own];
    }
  }
  std::erase_if(axes, [](const Axis<tensors>& axis) { return axis.extent == 1; });
  std::ranges::sort(axes, std::greater{},
                    [](const Axis<tensors>& axis) { return std::abs(axis.strides.back()); });

  std::vector<Axis<tensors>> merged;
  for (const Axis<tensors>& axis : axes) {
    const auto continues = [&](std::int64_t outer, std::int64_t inner) {
      return outer == inner * axis.extent;
    };
    if (!merged.empty() && std::ranges::equal(merged.back().strides, axis.strides, continues)) {
      merged.back() = {merged.back().extent * axis.extent, axis.strides};
    } else {
      merged.push_back(axis);
    }
  }
  return merged;
}

/// Calls `visit` with the tensors' offsets, in elements, at every index of `axes`.
template <std::size_t tensors, typename Visit>
void for_each_offset(std::span<const Axis<tensors>> axes, const Visit& visit,
                     std::array<std::int64_t, tensors> offsets = {}) {
  if (axes.empty()) return visit(offsets);
  for (std::int64_t index = 0; index < axes.front().extent; ++index) {
    for_each_offset(axes.subspan(1), visit, offsets);
    for (std::size_t tensor = 0; tensor < tensors; ++tensor) {
      offsets[tensor] += axes.front().strides[tensor];
    }
  }
}

}  // namespace tenon::kernels
