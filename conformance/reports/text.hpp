/// \file
/// What every form of a report shares. A plugin's strings may hold any bytes, and must stay text.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "conformance/runner/report.hpp"

namespace tenon::conformance {

/// Valid UTF-8 with no control character but tab and newline. Any other byte becomes `\xNN`.
std::string printable(std::string_view bytes);
/// The same, fit for the text and the quoted attributes of XML and HTML.
std::string escape_markup(std::string_view bytes);

/// What was tested, and with what, as names and values.
std::vector<std::pair<std::string, std::string>> describe_environment(const Report& report);

/// `70 passed, 1 failed, 6 unsupported`.
std::string describe_counts(const Report& report);

}  // namespace tenon::conformance
