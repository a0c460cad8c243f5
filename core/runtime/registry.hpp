/// \file
/// The plugins on the search path, which is read once.
#pragma once

#include <string_view>
#include <vector>

#include "core/runtime/plugin.hpp"

namespace tenon::runtime {

/// The first of that name that loads, or else the first that was rejected, or else null. It loads
/// no plugin of another name.
Plugin* find_plugin(std::string_view name);

/// Loads them all, in search order, and leaves out those that an earlier one of their name hides.
const std::vector<Plugin*>& all_plugins();

/// Resolves `PLUGIN:ARCH[+feature...]` without starting a driver.
const Target& find_target(std::string_view qualified_name);

}  // namespace tenon::runtime
