/// \file
/// The options of the commands that compile a user's file.
#pragma once

#include <vector>

#include <tenon/host/module.hpp>

#include "cli/command.hpp"

namespace tenon::cli {

/// `options`, between the file and the compiler's own: -I, -D and --line-tables.
std::vector<Option> with_source_options(std::vector<Option> options);

Source read_source(const Arguments& arguments);

}  // namespace tenon::cli
