/// \file
/// Packages: a self-contained source, and its kernels compiled ahead of time for some targets.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/protocol/archive.hpp"
#include "core/protocol/compilation.hpp"
#include "core/support/envelope.hpp"

namespace tenon::runtime {

/// The version covers the encoding, and what the binaries assume of the runtime: the launch header
/// and the print ring.
inline constexpr FileFormat package_format{"package", 1};

struct PackagedTarget {
  std::string plugin;
  std::string arch;
  std::vector<protocol::CompiledKernel> kernels;
};

inline auto fields(PackagedTarget& target) {
  return std::tie(target.plugin, target.arch, target.kernels);
}

struct Package {
  protocol::Source source;  ///< Every file that it includes is among its headers.
  std::vector<PackagedTarget> targets;
};

inline auto fields(Package& package) { return std::tie(package.source, package.targets); }

std::string write_package(const protocol::Source& source, std::span<const std::string> kernels,
                          std::span<const std::string> targets);

inline Package read_package(std::string_view bytes) {
  return protocol::decode<Package>(unseal(package_format, bytes));
}

}  // namespace tenon::runtime
