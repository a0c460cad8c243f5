/// \file
/// A source on a device, and the kernels that have been loaded from it.
#pragma once

#include <map>
#include <mutex>
#include <span>

#include "core/runtime/kernel.hpp"
#include "core/runtime/package.hpp"

namespace tenon::runtime {

class Module final : public Object {
 public:
  static constexpr Kind object_kind = Kind::module;

  /// A plain source is a package without binaries.
  Module(Device& device, Package package);

  std::vector<Ref<Kernel>> kernels(std::span<const std::string> names);

 private:
  bool device_runs(const PackagedTarget& target) const;
  const protocol::CompiledKernel* find_packaged(const std::string& name) const;
  bool is_loaded(const std::string& name);
  void load(const std::string& name, const protocol::CompiledKernel& compiled);

  Ref<Device> device_;
  Package package_;  ///< With only the targets that the device runs, its own first.
  std::mutex mutex_;
  std::map<std::string, Ref<Kernel>> loaded_;
};

}  // namespace tenon::runtime
