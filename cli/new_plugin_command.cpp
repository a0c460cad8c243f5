#include <algorithm>
#include <cstdio>

#include <tenon/types.h>

#include "cli/command.hpp"
#include "core/support/files.hpp"
#include "core/support/installation.hpp"
#include "core/support/plugin_files.hpp"
#include "core/support/text.hpp"

extern "C" const tn_source_files tenon_plugin_template;

namespace tenon::cli {
namespace {

constexpr std::size_t longest_plugin_name = 32;

void check_plugin_name(const std::string& name) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz";
  if (name.find_first_of(letters) != 0 || name.size() > longest_plugin_name ||
      name.find_first_not_of(format("{}0123456789_", letters)) != std::string::npos) {
    fail(TN_ERROR_INVALID_ARGUMENT,
         "'{}' cannot name a plugin: use a lower-case letter, then up to {} lower-case letters, "
         "digits or underscores",
         name, longest_plugin_name - 1);
  }
  if (name == "best" || name == "all" || name == "uuid") {
    fail(TN_ERROR_INVALID_ARGUMENT, "'{}' has a meaning in device selectors: choose another name",
         name);
  }
  for (const PluginFile& file : find_plugin_files()) {
    if (file.name != name || parent_folder(file.path) != installation::plugin_folder()) continue;
    fail(TN_ERROR_INVALID_ARGUMENT, "a plugin named '{}' would hide {}: choose another name", name,
         file.path);
  }
}

void make_empty_folder(const std::string& folder) {
  if (!list_folder(folder).empty()) {
    fail(TN_ERROR_INVALID_ARGUMENT, "{} is not empty: name a new or an empty folder", folder);
  }
  if (folder.empty() || !make_folder(folder)) {
    fail(
        TN_ERROR_INVALID_ARGUMENT, "cannot make the folder '{}': {}", folder,
        path_exists(folder) ? "a file has that name" : "name one in a place that you can write to");
  }
}

std::string with_plugin_name(std::string text, const std::string& name) {
  constexpr std::string_view placeholder = "@NAME@";
  for (auto at = text.find(placeholder); at != std::string::npos; at = text.find(placeholder, at)) {
    text.replace(at, placeholder.size(), name);
  }
  return text;
}

Exit write_plugin(const Arguments& arguments) {
  const std::string name = arguments.value("NAME");
  const std::string folder = arguments.value("DIR");
  check_plugin_name(name);
  make_empty_folder(folder);
  for (const tn_source_file& file :
       std::span{tenon_plugin_template.files, tenon_plugin_template.count}) {
    write_file(format("{}/{}", folder, file.name),
               with_plugin_name({file.text, file.length}, name));
  }
  const std::string steps = format(
      "Wrote the plugin {0} to {1}. In that folder, build it and test it:\n"
      "  cmake -B build -DCMAKE_PREFIX_PATH='{2}'\n"
      "  cmake --build build\n"
      "  TENON_PLUGIN_PATH=build tenon conform --device {0} --tier full\n"
      "Then README.md says what to replace, and in which order.",
      name, folder, parent_folder(parent_folder(installation::program("tenon"))));
  std::puts(steps.c_str());
  return Exit::done;
}

}  // namespace

Command new_plugin_command() {
  return {
      .name = "new-plugin",
      .summary = "Write a working plugin, to turn into the one for your chip",
      .options = {{.names = "NAME",
                   .help = "As selectors will spell it: lower-case letters, digits and underscores",
                   .required = true},
                  {.names = "DIR", .help = "A new or an empty folder", .required = true}},
      .details =
          "The plugin is a standalone CMake project in C. It runs kernels on the host, passes the "
          "conformance suite as it is, and marks each piece that a real device replaces.",
      .examples = {"tenon new-plugin acme acme-plugin"},
      .run = write_plugin,
  };
}

}  // namespace tenon::cli
