/// \file
/// The files that a command line names. One that cannot be used is bad input.
#pragma once

#include <string>
#include <vector>

namespace tenon::cli {

std::string read_input(const std::string& path);

/// Refuses, before any work is done, outputs that have no folder, are folders, or are named twice.
void check_outputs(const std::vector<std::string>& paths);

/// The same for a compiler's output, which must not replace its source either.
void check_output(const std::string& path, const std::string& source);

}  // namespace tenon::cli
