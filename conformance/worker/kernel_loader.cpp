#include "conformance/worker/kernel_loader.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include "core/platform/system.hpp"

extern "C" const tn_source_files tenon_conformance_sources;

namespace tenon::conformance {

void KernelLoader::load_missing(const std::string& source, const std::vector<std::string>& names,
                                Kernels& loaded) const {
  std::vector<std::string> missing;
  for (const std::string& name : names) {
    if (!loaded.contains(name) && std::ranges::count(missing, name) == 0) missing.push_back(name);
  }
  if (missing.empty()) return;
  const Module module{device_, Source::embedded(tenon_conformance_sources, source)};
  const std::vector<Kernel> kernels = module.kernels(missing);
  for (size_t index = 0; index < missing.size(); ++index) loaded[missing[index]] = kernels[index];
}

void KernelLoader::load_ahead(std::span<const Case> cases) {
  std::map<std::string, std::vector<std::string>> wanted;
  for (const Case& entry : cases) {
    if (!device_.can(entry.info.needs)) continue;
    for (const std::string& name : entry.info.kernels) wanted[entry.info.source].push_back(name);
  }
  for (const auto& batch : wanted) by_source_.try_emplace(batch.first);

  const auto load_batch = [&](size_t index) {
    const auto& [source, names] = *std::next(wanted.begin(), index);
    try {
      load_missing(source, names, by_source_.at(source));
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): `load` meets it again.
    }
  };
  if (wanted.empty()) return;
  load_batch(0);  // Alone, or every thread would precompile the device library for itself.

  std::atomic<size_t> next = 1;
  std::vector<std::jthread> threads(
      std::min<size_t>(platform::processor_count(), wanted.size() - 1));
  for (std::jthread& thread : threads) {
    thread = std::jthread{[&] {
      for (size_t index = next++; index < wanted.size(); index = next++) load_batch(index);
    }};
  }
}

LoadedKernels KernelLoader::load(const CaseInfo& info) {
  Kernels& loaded = by_source_[info.source];
  load_missing(info.source, info.kernels, loaded);
  LoadedKernels kernels;
  for (const std::string& name : info.kernels) kernels.emplace_back(name, loaded.at(name));
  return kernels;
}

}  // namespace tenon::conformance
