/// \file
/// Finding devices, and asking about them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <tenon/host/handle.hpp>

namespace tenon {

/// The bytes of a tensor map, as a kernel's `const TensorMap&` parameter takes them.
using TensorMap = tn_tensor_map;

class Device : public Handle<tn_device> {
 public:
  using Handle::Handle;

  /// The selector that finds this device again: `nvidia:0`.
  std::string id() const { return described(tn_device_id(get())); }
  const tn_device_info& info() const { return *described(tn_device_describe(get())); }
  const tn_plugin_info& plugin() const { return *described(tn_device_plugin(get())); }
  const tn_target& target() const { return *described(tn_device_target(get())); }
  /// Whether it claims all of them, as in `device.can(TN_CAN(F64))`.
  bool can(tn_capabilities wanted) const { return (info().capabilities & wanted) == wanted; }

  void synchronize() const { check(tn_device_synchronize(get())); }
  tn_pool_usage pool_usage(tn_memory_kind kind = TN_MEMORY_DEVICE) const {
    return tn_device_pool_usage(get(), kind);
  }
  void trim() const { check(tn_device_trim(get())); }

  /// A null sink restores standard output.
  void redirect_prints(const tn_sink* sink) const { check(tn_device_redirect_prints(get(), sink)); }
  std::uint64_t dropped_prints() const { return tn_device_dropped_prints(get()); }

  TensorMap encode_tensor_map(tn_tensor_map_info info) const {
    info.size = sizeof info;
    TensorMap map{};
    check(tn_tensor_map_encode(get(), &info, &map));
    return map;
  }

 private:
  template <typename T>
  static const T* described(const T* description) {
    if (description == nullptr) {
      throw Error{TN_ERROR_INVALID_ARGUMENT, "the device is null or unavailable"};
    }
    return description;
  }
};

/// An empty selector means `TENON_DEVICE`, or else `best`.
inline Device select_device(const std::string& selector = "") {
  Device device;
  check(tn_device_select(selector.c_str(), device.out()));
  return device;
}

inline std::span<const tn_plugin_info* const> list_plugins() {
  const tn_plugin_info* const* plugins = nullptr;
  std::size_t count = 0;
  check(tn_list_plugins(&plugins, &count));
  return {plugins, count};
}

/// Every device of every plugin, the unavailable ones too. None is opened.
inline std::vector<Device> list_devices() {
  std::vector<Device> devices;
  for (const tn_plugin_info* plugin : list_plugins()) {
    for (const char* id : std::span{plugin->device_ids, plugin->device_count}) {
      devices.push_back(select_device(id));
    }
  }
  return devices;
}

}  // namespace tenon
