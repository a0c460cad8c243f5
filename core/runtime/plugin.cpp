#include "core/runtime/plugin.hpp"

#include "core/protocol/compilation.hpp"
#include "core/runtime/device.hpp"
#include "core/runtime/failure.hpp"
#include "core/runtime/fork_guard.hpp"
#include "core/runtime/host_services.hpp"
#include "core/support/digest.hpp"
#include "core/support/files.hpp"
#include "core/support/sized_struct.hpp"
#include "core/support/text.hpp"

namespace tenon::runtime {
namespace {

constexpr std::uint32_t max_devices = 4096;

void check(tn_status status) {
  if (status != TN_OK) throw take_plugin_failure(status);
}

template <typename Table>
Table read_table(const Table* table, std::string_view name) {
  if (table == nullptr) fail(TN_ERROR_INTERNAL, "its {} table is null", name);
  return read_sized(*table);
}

void check_required_slots(const Tables& tables) {
  std::vector<std::string> missing;
#define TN_REQUIRE(slot) \
  if (tables.slot == nullptr) missing.emplace_back(#slot)
  TN_REQUIRE(devices.count);
  TN_REQUIRE(devices.describe);
  TN_REQUIRE(devices.open);
  TN_REQUIRE(devices.close);
  TN_REQUIRE(memory.allocate);
  TN_REQUIRE(memory.free);
  TN_REQUIRE(memory.copy);
  TN_REQUIRE(launch.load_kernel);
  TN_REQUIRE(launch.unload_kernel);
  TN_REQUIRE(launch.launch);
  TN_REQUIRE(launch.create_stream);
  TN_REQUIRE(launch.destroy_stream);
  TN_REQUIRE(launch.synchronize_stream);
  TN_REQUIRE(launch.create_event);
  TN_REQUIRE(launch.destroy_event);
  TN_REQUIRE(launch.record_event);
  TN_REQUIRE(launch.wait_event);
  TN_REQUIRE(launch.query_event);
  TN_REQUIRE(launch.synchronize_event);
  TN_REQUIRE(intrinsics.describe_target);
  if (tables.printf.create_ring != nullptr) TN_REQUIRE(printf.destroy_ring);
#undef TN_REQUIRE
  if (!missing.empty()) {
    fail(TN_ERROR_INTERNAL, "it lacks required functions: {}", join(missing, ", "));
  }
}

Tables read_tables(const tn_plugin& entry) {
  const tn_plugin plugin = read_sized(entry);
  if (plugin.abi_major != TN_ABI_MAJOR) {
    fail(TN_ERROR_UNSUPPORTED, "it was built for version {} of the ABI, and this Tenon has {}",
         plugin.abi_major, TN_ABI_MAJOR);
  }
  const Tables tables{read_table(plugin.devices, "devices"), read_table(plugin.memory, "memory"),
                      read_table(plugin.launch, "launch"), read_table(plugin.printf, "printf"),
                      read_table(plugin.intrinsics, "intrinsics")};
  check_required_slots(tables);
  return tables;
}

template <std::size_t... Sizes>
void terminate_strings(char (&... strings)[Sizes]) {
  ((strings[Sizes - 1] = '\0'), ...);
}

}  // namespace

Plugin::Plugin(std::string name, std::string path)
    : name_{std::move(name)}, path_{std::move(path)} {}

bool Plugin::load() {
  std::call_once(load_once_, [&] {
    try {
      open_file();
      loaded_ = true;
    } catch (const Error& error) {
      reason_ = error.what();
    }
  });
  return loaded_;
}

void Plugin::open_file() {
  library_ = platform::Library::open(path_);
  const auto entry = library_->function<decltype(tn_plugin_entry)>("tn_plugin_entry");
  const tn_plugin* plugin = entry(&host_services);
  if (plugin == nullptr) throw take_plugin_failure(TN_ERROR_UNSUPPORTED, "its entry refused");
  tables_ = read_tables(*plugin);
  digest_ = digest(read_file(path_));
}

const Target& Plugin::target(const std::string& arch) {
  if (!load()) fail(TN_ERROR_NOT_FOUND, "the plugin {} was rejected: {}", path_, reason_);
  const std::scoped_lock lock{targets_mutex_};
  if (const auto known = targets_.find(arch); known != targets_.end()) return known->second;

  const tn_target* described = nullptr;
  const tn_status status = tables_.intrinsics.describe_target(arch.c_str(), &described);
  if (status != TN_OK) throw take_plugin_failure(status, name_);
  if (described == nullptr) fail(TN_ERROR_INTERNAL, "{}: the target {} is null", name_, arch);
  Target target{name_, read_sized(*described), protocol::encode_target(*described, path_)};
  target.digest = digest(target.encoded);
  target.plugin_path = path_;
  return targets_.emplace(arch, std::move(target)).first->second;
}

const tn_plugin_info& Plugin::info() {
  std::call_once(start_once_, [&] { start(); });
  return info_;
}

const std::vector<Device*>& Plugin::devices() {
  info();
  return devices_;
}

void Plugin::start() {
  if (load()) {
    try {
      enumerate();
    } catch (const Error& error) {
      reason_ = error.what();
    }
  }
  const tn_plugin_state without_devices = loaded_ ? TN_PLUGIN_NO_DEVICE : TN_PLUGIN_REJECTED;
  info_ = {.size = sizeof info_,
           .state = devices_.empty() ? without_devices : TN_PLUGIN_OK,
           .name = name_.c_str(),
           .path = path_.c_str(),
           .reason = reason_.c_str(),
           .digest = digest_.c_str(),
           .device_count = device_ids_.size(),
           .device_ids = device_ids_.data()};
}

void Plugin::enumerate() {
  watch_for_forks();
  std::uint32_t count = 0;
  check(tables_.devices.count(&count));
  if (count == 0) fail(TN_ERROR_NO_DEVICE, "its driver reports no device");
  if (count > max_devices) fail(TN_ERROR_INTERNAL, "it reports {} devices", count);

  for (std::uint32_t index = 0; index < count; ++index) {
    tn_device_info info{.size = sizeof info};
    // One device that cannot be described or compiled for does not hide the others.
    const Target* device_target = nullptr;
    try {
      const tn_status status = tables_.devices.describe(index, &info);
      terminate_strings(info.name, info.alias, info.driver_version, info.arch, info.unavailable,
                        info.pci_address);
      check(status);
      if (info.unavailable[0] == '\0') device_target = &target(info.arch);
    } catch (const Error& error) {
      const std::string_view reason = error.what();
      info.unavailable[reason.copy(info.unavailable, sizeof info.unavailable - 1)] = '\0';
    }
    info.size = sizeof info;
    devices_.push_back(new Device{*this, index, info, device_target});
    device_ids_.push_back(devices_.back()->id().c_str());
  }
}

}  // namespace tenon::runtime
