#include "core/runtime/module.hpp"

#include <algorithm>

#include "core/runtime/compilation.hpp"
#include "core/support/text.hpp"

namespace tenon::runtime {
namespace {

/// So that `add<float, 4>` finds `add<float,4>`.
std::string without_blanks(std::string name) {
  std::erase(name, ' ');
  return name;
}

}  // namespace

Module::Module(Device& device, Package package)
    : Object{object_kind}, device_{device}, package_{std::move(package)} {
  const std::string_view own_arch = device.target().description.arch;
  std::vector<PackagedTarget>& targets = package_.targets;
  std::erase_if(targets, [&](const PackagedTarget& target) { return !device_runs(target); });
  const auto own = std::find_if(targets.begin(), targets.end(), [&](const PackagedTarget& target) {
    return target.arch == own_arch;
  });
  if (own != targets.end()) std::rotate(targets.begin(), own, own + 1);
}

bool Module::device_runs(const PackagedTarget& target) const {
  if (target.plugin != device_->plugin().name()) return false;
  if (target.arch == device_->target().description.arch) return true;
  const auto runs_target = device_->tables().devices.runs_target;
  std::uint32_t runs = 0;
  return runs_target != nullptr &&
         device_->accepted(runs_target(device_->open(), target.arch.c_str(), &runs)) && runs != 0;
}

const protocol::CompiledKernel* Module::find_packaged(const std::string& name) const {
  for (const PackagedTarget& target : package_.targets) {
    for (const protocol::CompiledKernel& kernel : target.kernels) {
      const bool fits = describe_misfit(*device_, kernel).empty();
      if (fits && without_blanks(kernel.name) == without_blanks(name)) return &kernel;
    }
  }
  return nullptr;
}

std::vector<Ref<Kernel>> Module::kernels(std::span<const std::string> names) {
  // The lock is not held while compiling. Two threads may load one kernel; the first one's is kept.
  std::vector<std::string> to_compile;
  for (const std::string& name : names) {
    if (trim(name).empty()) fail(TN_ERROR_INVALID_ARGUMENT, "a kernel's name is empty");
    if (is_loaded(name)) continue;
    if (const protocol::CompiledKernel* packaged = find_packaged(name)) {
      load(name, *packaged);
    } else {
      to_compile.push_back(name);
    }
  }
  if (!to_compile.empty()) {
    const auto artifacts = compile(device_->target(), package_.source, to_compile);
    for (std::size_t index = 0; index < artifacts.size(); ++index) {
      load(to_compile[index], artifacts[index].kernel);
    }
  }

  std::vector<Ref<Kernel>> kernels;
  const std::scoped_lock lock{mutex_};
  for (const std::string& name : names) kernels.push_back(loaded_.at(name));
  return kernels;
}

bool Module::is_loaded(const std::string& name) {
  const std::scoped_lock lock{mutex_};
  return loaded_.contains(name);
}

void Module::load(const std::string& name, const protocol::CompiledKernel& compiled) {
  const auto kernel = make<Kernel>(*device_, compiled);
  const std::scoped_lock lock{mutex_};
  loaded_.emplace(name, kernel);
}

}  // namespace tenon::runtime
