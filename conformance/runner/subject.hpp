/// \file
/// Identifies what the suite tests, so that a certificate is void once any of it changes.
#pragma once

#include <tenon/tenon.hpp>

#include "conformance/runner/report.hpp"

namespace tenon::conformance {

/// Does not open the device. Throws TN_ERROR_UNSUPPORTED if it is unavailable.
Subject identify(const Device& device);

}  // namespace tenon::conformance
