/// \file
/// Measurements that need a process of their own.
#pragma once

#include <string>
#include <vector>

namespace tenon::bench {

/// A file that is built for the benchmarks alone, and never installed.
std::string helper_path(const std::string& name);

/// The entry for a child's environment that puts the do-nothing double in place of NVIDIA's driver.
std::string with_idle_driver();

/// The child's standard output. Throws, with its standard error, unless it succeeds.
std::string run_child(std::vector<std::string> arguments, std::vector<std::string> environment);

}  // namespace tenon::bench
