#include "core/runtime/registry.hpp"

#include <deque>
#include <set>

#include "core/platform/system.hpp"
#include "core/support/files.hpp"
#include "core/support/installation.hpp"
#include "core/support/text.hpp"

namespace tenon::runtime {
namespace {

/// NAME for `libtenon_NAME.so`, and empty for any other file.
std::string plugin_name(std::string_view file) {
  constexpr std::string_view prefix = "libtenon_";
  if (!file.starts_with(prefix) || !(file.ends_with(".so") || file.ends_with(".dylib"))) return "";
  return to_lower(file.substr(prefix.size(), file.rfind('.') - prefix.size()));
}

std::deque<Plugin> search() {
  const std::string search_path = platform::environment("TENON_PLUGIN_PATH");
  std::vector<std::string> folders;
  for (const std::string_view folder : split(search_path, ':')) {
    // An empty entry does not stand for the working directory.
    if (!folder.empty()) folders.push_back(absolute_path(std::string{folder}));
  }
  folders.push_back(installation::plugin_folder());

  std::deque<Plugin> plugins;
  std::set<std::string> searched;
  for (const std::string& folder : folders) {
    if (!searched.insert(folder).second) continue;
    for (const std::string& file : list_folder(folder)) {
      std::string name = plugin_name(file);
      if (!name.empty()) plugins.emplace_back(std::move(name), format("{}/{}", folder, file));
    }
  }
  return plugins;
}

std::deque<Plugin>& files() {
  static auto& found = *new std::deque<Plugin>(search());
  return found;
}

std::vector<Plugin*> load_visible() {
  std::vector<Plugin*> visible;
  std::set<std::string> taken;
  for (Plugin& plugin : files()) {
    if (taken.contains(plugin.name())) continue;
    if (plugin.load()) taken.insert(plugin.name());
    visible.push_back(&plugin);
  }
  return visible;
}

}  // namespace

Plugin* find_plugin(std::string_view name) {
  Plugin* rejected = nullptr;
  for (Plugin& plugin : files()) {
    if (plugin.name() != name) continue;
    if (plugin.load()) return &plugin;
    if (rejected == nullptr) rejected = &plugin;
  }
  return rejected;
}

const std::vector<Plugin*>& all_plugins() {
  static const auto& visible = *new std::vector<Plugin*>(load_visible());
  return visible;
}

const Target& find_target(std::string_view qualified_name) {
  const auto colon = qualified_name.find(':');
  Plugin* const plugin = find_plugin(to_lower(qualified_name.substr(0, colon)));
  if (plugin != nullptr && colon != std::string_view::npos) {
    return plugin->target(std::string{qualified_name.substr(colon + 1)});
  }
  std::vector<std::string> names;
  for (Plugin* known : all_plugins()) {
    if (known->load()) names.push_back(known->name());
  }
  fail(TN_ERROR_NOT_FOUND, "unknown target '{}': write PLUGIN:ARCH, where PLUGIN is one of: {}",
       qualified_name, join(names, ", "));
}

}  // namespace tenon::runtime
