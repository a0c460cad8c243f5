/// \file
/// The JSON form of a conformance report: writing one, and comparing two.
#pragma once

#include <span>
#include <string>

#include "cli/command.hpp"
#include "cli/json.hpp"
#include "conformance/runner/report.hpp"

namespace tenon::cli {

Json to_json(const conformance::Report& report);
/// For `--device all`: one verdict, and each device's own report.
Json to_json(std::span<const conformance::Report> reports);

/// Prints what changed between two files. Fails if a case newly fails, or no longer passes.
Exit compare_reports(const std::string& old_path, const std::string& new_path);

}  // namespace tenon::cli
