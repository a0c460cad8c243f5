/// \file
/// The suite on a device in bring-up, whose memory works and whose kernels do not yet. A case that
/// needs one is incomplete there, so the device earns no certificate.
#pragma once

#include <string>
#include <string_view>

#include <tenon/tenon.hpp>

#include "conformance/runner/report.hpp"

namespace tenon::conformance {

/// Throws TN_ERROR_NOT_CERTIFIED for such a device, without running the gate.
void refuse_if_in_bring_up(const Device& device);

/// Throws TN_ERROR_NO_DEVICE if the rule is about a target, and the device has none yet.
void require_target_for(std::string_view rule, const Device& device);

/// What passes, and what to do next. Empty if the report is of any other device.
std::string advise_on_bring_up(const Report& report);

}  // namespace tenon::conformance
