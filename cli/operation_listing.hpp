/// \file
/// `tenon op --list`: the registry, for people and for programs.
#pragma once

#include <string>

namespace tenon::cli {

/// Every operation in brief, or the one called `name` in full. JSON is always in full.
void list_operations(const std::string& name, bool as_json);

}  // namespace tenon::cli
