/// \file
/// The reports of one or more devices, as a file to hand on.
#pragma once

#include <string>

#include "conformance/runner/report.hpp"

namespace tenon::conformance {

/// An unsupported case is skipped, and an incomplete one is an error. So is a run that failed or
/// stopped with no case to show for it.
std::string to_junit(std::span<const Report> reports);

/// One page, with no script and no link to anything else.
std::string to_html(std::span<const Report> reports);

}  // namespace tenon::conformance
