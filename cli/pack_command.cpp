#include "cli/source_options.hpp"
#include "cli/user_files.hpp"
#include "core/support/files.hpp"

namespace tenon::cli {
namespace {

Exit write_package(const Arguments& arguments) {
  check_output(arguments.value("-o"), arguments.value("FILE"));
  write_file(arguments.value("-o"), pack(read_source(arguments), arguments.values("--kernel"),
                                         arguments.values("--target")));
  return Exit::done;
}

}  // namespace

Command pack_command() {
  return {
      .name = "pack",
      .summary = "Compile kernels ahead of time, into a package",
      .options = with_source_options({
          {"--kernel", "NAME", "A kernel's C++ name", true, true},
          {"--target", "PLUGIN:ARCH", "A target to hold binaries for", true, true},
          {"-o,--output", "FILE", "Where to write the package", true},
      }),
      .details =
          "The package holds the source, the files that it includes, and each kernel's binary for "
          "each target. It loads without a compiler where a binary fits the device, and is "
          "compiled from its source elsewhere. 'tenon run' takes one in place of a source file.",
      .examples = {"tenon pack add.cpp --kernel 'add<float>' --kernel 'add<i32>' \\\n"
                   "      --target cpu:native --target nvidia:sm_90a -o add.tenon"},
      .run = write_package,
  };
}

}  // namespace tenon::cli
