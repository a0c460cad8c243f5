/// \file
/// Compiles and loads the cases' kernels, with one run of the compiler for each source file.
#pragma once

#include <map>
#include <span>
#include <string>

#include "conformance/cases/case.hpp"

namespace tenon::conformance {

class KernelLoader {
 public:
  explicit KernelLoader(Device device) : device_{std::move(device)} {}

  /// Loads the kernels of all these cases, on all cores. A file that fails is left for `load`, so
  /// that only the cases whose kernels are at fault get the blame.
  void load_ahead(std::span<const Case> cases);
  /// Throws if one of the case's kernels does not compile or load.
  LoadedKernels load(const CaseInfo& info);

 private:
  using Kernels = std::map<std::string, Kernel>;

  void load_missing(const std::string& source, const std::vector<std::string>& names,
                    Kernels& loaded) const;

  Device device_;
  std::map<std::string, Kernels> by_source_;
};

}  // namespace tenon::conformance
