/// \file
/// Every file that a compilation sees: the request's, the plugin's, Tenon's own, and the user's on
/// disk. All but the last have made-up paths, so that a precompiled header is valid wherever Tenon
/// is installed.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/protocol/compilation.hpp"

namespace tenon::compiler {

namespace paths {

inline const std::string root = "/<tenon>/";
inline const std::string source = root + "source/";        ///< The request's files, by name.
inline const std::string resources = root + "resources/";  ///< `share/tenon`.
inline const std::string target = root + "target/";        ///< The plugin's headers, by name.
inline const std::string generated = root + "generated/";

/// Whether the user wrote the file, rather than Tenon or the plugin.
bool is_users(std::string_view path);
/// Whether the file only connects the compiler to the source, so that no user would know of it.
bool is_scaffolding(std::string_view path);
/// The name that its author gave the file.
std::string_view display(std::string_view path);

}  // namespace paths

/// A file is read once, so every run of the front end sees the same text.
class SourceTree {
 public:
  struct File {
    std::uint64_t id;       ///< Equal for two paths to one file.
    std::string_view text;  ///< Source text has a NUL behind it.
  };

  explicit SourceTree(std::string resource_folder);

  /// Adds or replaces a file. One under `paths::source` also hides the file of its name on disk.
  void add(const std::string& path, std::string text);
  /// The same for bytes that outlive the tree.
  void add_view(const std::string& path, std::string_view bytes);

  /// Null if there is none.
  const File* find_file(const std::string& path);
  bool is_folder(const std::string& path);

  /// Notes in `response` what was read from the user's disk, and what was sought there in vain.
  void report_dependencies(protocol::Response& response) const;

 private:
  const File* read_resource(const std::string& key);
  const File* read_users_file(const std::string& path);
  std::string resource_path(const std::string& key) const;

  std::string resource_folder_;
  std::deque<std::string> texts_;
  std::map<std::string, File> own_files_;    ///< By normalised path.
  std::set<std::string> own_folders_;        ///< The same.
  std::map<std::string, File> users_files_;  ///< By the path that found them.
  std::map<std::string, std::uint64_t> ids_by_real_path_;
  std::set<std::string> absent_paths_;
  std::uint64_t last_id_ = 0;
};

}  // namespace tenon::compiler
