/// \file
/// A report as a file to hand on.
#pragma once

#include <string>

#include "conformance/runner/report.hpp"

namespace tenon::conformance {

/// An unsupported case is skipped, and an incomplete one is an error. So is a run that failed or
/// stopped with no case to show for it.
std::string to_junit(const Report& report);

/// One page, with no script and no link to anything else.
std::string to_html(const Report& report);

}  // namespace tenon::conformance
