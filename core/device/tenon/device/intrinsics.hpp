/// \file
/// The rows of intrinsic_list.h as functions, for the device library to build on.
///
/// `intrinsic::NAME` is declared for every row, and defined where `intrinsic::has_NAME` is true.
#pragma once

#include <tenon/device/scalar.hpp>
#include <tenon/device/target.hpp>
#include <tenon/intrinsic_list.h>
#include <tenon/plugin.h>

namespace tenon::detail {

template <i32... Bound>
constexpr bool is_one_of(i32 id) {
  return ((id == Bound) || ...);
}

/// The start of the running kernel's argument block.
__attribute__((const)) const tn_launch_header& launch_header() __asm__("tenon_launch_header");

}  // namespace tenon::detail

namespace tenon::intrinsic {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a declaration.
#define TN_DECLARE_INTRINSIC(enumerator, name, id, need, result, parameters, meaning) \
  result name parameters __asm__("tenon_intrinsic_" #name);                           \
  inline constexpr bool has_##name = detail::is_one_of<TN_TARGET_INTRINSICS>(id);
// NOLINTEND(bugprone-macro-parentheses)
TN_INTRINSICS(TN_DECLARE_INTRINSIC)
#undef TN_DECLARE_INTRINSIC

}  // namespace tenon::intrinsic
