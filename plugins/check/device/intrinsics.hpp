/// \file
/// The intrinsics, as calls to the driver.
#pragma once

#include <tenon/device/annotations.hpp>
#include <tenon/device/scalar.hpp>

#include "services.hpp"

namespace tenon::check {

namespace service {
#define TN_DECLARE_SERVICE(name, result, parameters) \
  result name parameters __asm__("tenon_check_" #name);
TN_CHECK_SERVICES(TN_DECLARE_SERVICE)
#undef TN_DECLARE_SERVICE
}  // namespace service

/// The codegen module puts the entry's second parameter in its place.
__attribute__((const)) const ThreadView& view() __asm__("tenon_check_view");

template <int Axis>
TN_INLINE i32 thread_idx() {
  return view().thread_idx[Axis];
}

template <int Axis>
TN_INLINE i32 block_idx() {
  return view().block_idx[Axis];
}

TN_INLINE void trap() { service::stop(Stop::trap); }

}  // namespace tenon::check
