/// \file
/// The text behind `--help`.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace tenon::cli {

std::string overview_of(const std::vector<Command>& commands);
std::string help_for(const Command& command);

}  // namespace tenon::cli
