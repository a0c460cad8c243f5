#include "bench/harness/children.hpp"

#include <utility>

#include "core/platform/process.hpp"
#include "core/platform/system.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"

namespace tenon::bench {

std::string helper_path(const std::string& name) {
  return parent_folder(parent_folder(platform::this_binary_path())) + "/tests/bench/" + name;
}

std::string with_idle_driver() {
  const std::string others = platform::environment("LD_LIBRARY_PATH");
  return "LD_LIBRARY_PATH=" + helper_path("idle_driver") + (others.empty() ? "" : ":" + others);
}

std::string run_child(std::vector<std::string> arguments, std::vector<std::string> environment) {
  const std::string command = join(arguments, " ");
  platform::Outcome outcome = platform::run({std::move(arguments), std::move(environment)});
  if (!outcome.exit.succeeded()) {
    fail(TN_ERROR_SYSTEM, "`{}` {}\n{}", command, outcome.exit.describe(), trim(outcome.errors));
  }
  return std::move(outcome.output);
}

}  // namespace tenon::bench
