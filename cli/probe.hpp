/// \file
/// Looking at each plugin from a process of its own, so that one which crashes or hangs is named
/// and harms no other.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <tenon/conformance.h>

namespace tenon::cli {

struct ProbedDevice {
  std::string id;
  tn_device_info info{};
  tn_certificate_state certificate = TN_CERTIFICATE_NONE;
};

struct ProbedPlugin {
  std::string name;
  std::string path;
  tn_plugin_state state = TN_PLUGIN_REJECTED;
  std::string reason;
  std::vector<ProbedDevice> devices;
};

/// What `list_plugins` would find, without loading any into this process. They start in parallel.
std::vector<ProbedPlugin> probe_plugins();

/// Probes the plugins that `selector` could load, and warns of those that are rejected. Neither
/// this process nor its children will then load them.
void quarantine_faulty_plugins(const std::string& selector);

/// `tenon PROBE_FLAG PATH` is the child's side, and calls `answer_probe`.
inline constexpr std::string_view probe_flag = "--probe-plugin";
[[noreturn]] void answer_probe(const std::string& path);

}  // namespace tenon::cli
