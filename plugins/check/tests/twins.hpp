/// \file
/// Kernels that come in pairs: `NAME<false>` has a bug, and `NAME<true>` has it put right.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <tenon/tenon.hpp>

namespace tenon::testing {

struct Twins {
  /// A line of the report: it names the source line that ends in `// [mark]`, and holds `text`.
  struct Evidence {
    std::string mark;
    std::string text;
  };

  std::string name;
  std::string finding;
  std::vector<Evidence> evidence;
};

/// Queues one launch of a twin.
using LaunchTwin = std::function<void(const Stream&, const Kernel&)>;

/// Checks, under several schedules, that each bug is reported and that its twin raises nothing.
void check_twins(const std::string& selector, const std::string& file,
                 const std::vector<Twins>& all, const LaunchTwin& launch);

}  // namespace tenon::testing
