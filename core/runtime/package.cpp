#include "core/runtime/package.hpp"

#include <set>

#include "core/runtime/compilation.hpp"
#include "core/runtime/registry.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"

namespace tenon::runtime {

std::string write_package(const protocol::Source& source, std::span<const std::string> kernels,
                          std::span<const std::string> targets) {
  if (kernels.empty() || targets.empty()) {
    fail(TN_ERROR_INVALID_ARGUMENT, "a package needs at least one kernel and one target");
  }
  Package package{.source = source};
  std::set<std::string> included;
  for (const std::string& name : targets) {
    const Target& target = find_target(name);
    PackagedTarget packaged{target.plugin, target.description.arch};
    for (Artifact& artifact : compile(target, source, kernels)) {
      packaged.kernels.push_back(std::move(artifact.kernel));
      for (const auto& inclusion : artifact.inclusions) included.insert(inclusion.path);
    }
    package.targets.push_back(std::move(packaged));
  }
  // A header in memory hides the file of its path, so the source compiles the same way anywhere.
  for (const std::string& path : included)
    package.source.headers.push_back({path, read_file(path)});
  return seal(package_format, protocol::encode(package));
}

}  // namespace tenon::runtime
