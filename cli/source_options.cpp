#include "cli/source_options.hpp"

#include "cli/user_files.hpp"

namespace tenon::cli {

std::vector<Option> with_source_options(std::vector<Option> options) {
  options.insert(options.begin(),
                 {.names = "FILE", .help = "The kernels' source", .required = true});
  options.push_back({.names = "-I,--include",
                     .value = "FOLDER",
                     .help = "Where #include also looks",
                     .repeated = true});
  options.push_back({.names = "-D,--define",
                     .value = "NAME[=VALUE]",
                     .help = "Define a macro",
                     .repeated = true});
  options.push_back({"--line-tables", "", "Keep source lines, for debuggers and profilers"});
  return options;
}

Source read_source(const Arguments& arguments) {
  const std::string path = arguments.value("FILE");
  // Only a name with a folder has `#include "..."` look beside the file.
  return {.text = read_input(path),
          .name = path.find('/') == std::string::npos ? "./" + path : path,
          .include_paths = arguments.values("-I"),
          .defines = arguments.values("-D"),
          .line_tables = arguments.has("--line-tables")};
}

}  // namespace tenon::cli
