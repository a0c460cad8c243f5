#include "cli/pack/shipped_folder.hpp"

#include <filesystem>

#include "conformance/runner/messages.hpp"
#include "core/support/files.hpp"
#include "core/support/installation.hpp"
#include "core/support/text.hpp"

namespace tenon::cli {
namespace {

constexpr const char* licenses = "share/licenses/tenon";

/// Others may read it, and only its owner may change it, whatever the user's mask is: Tenon loads
/// no code from where others can write.
void ship_file(const std::filesystem::path& folder, const std::filesystem::path& name,
               std::string_view bytes, bool is_program = false) {
  using std::filesystem::perms;
  constexpr auto readable = static_cast<perms>(0644);
  constexpr auto executable = static_cast<perms>(0755);
  std::filesystem::path parent = folder;
  for (const std::filesystem::path& step : name.parent_path()) {
    parent /= step;
    if (create_directory(parent)) permissions(parent, executable);
  }
  write_file(folder / name, bytes);
  permissions(folder / name, is_program ? executable : readable);
}

}  // namespace

void check_shipped_folder(const std::string& folder) {
  const bool is_new = !path_exists(folder);
  if (!make_folder(folder)) fail(TN_ERROR_INVALID_ARGUMENT, "cannot make the folder '{}'", folder);
  if (is_new) std::filesystem::permissions(folder, static_cast<std::filesystem::perms>(0755));
  if (path_exists(folder + "/bin/tenon-compile")) {
    fail(TN_ERROR_INVALID_ARGUMENT,
         "{} is an installation with a compiler, which reads no package: name your application's "
         "own folder",
         folder);
  }
}

void write_shipped_folder(const std::string& folder, const std::set<std::string>& plugin_paths,
                          const std::string& package) {
  const auto copy = [&](const std::string& name, bool is_program = false) {
    ship_file(folder, name, read_file(format("{}/{}", installation::prefix(), name)), is_program);
  };
  for (const char* library : {"tenon", "tenon_conformance", "tenon_kernels"}) {
    copy("lib/" + installation::library_name(library));
  }
  copy(format("bin/{}", conformance::worker_program), true);
  const std::filesystem::path prefix = installation::prefix();
  if (!is_directory(prefix / licenses)) {
    fail(TN_ERROR_NOT_FOUND, "{} is missing, and must ship with Tenon: install Tenon again",
         (prefix / licenses).string());
  }
  for (const auto& entry : std::filesystem::recursive_directory_iterator{prefix / licenses}) {
    if (entry.is_regular_file()) copy(entry.path().lexically_relative(prefix));
  }
  for (const std::string& path : plugin_paths) {
    ship_file(folder, format("{}/{}", installation::plugin_subfolder, split(path, '/').back()),
              read_file(path));
  }
  ship_file(folder, format("{}/library.tnpack", installation::package_subfolder), package);
}

}  // namespace tenon::cli
