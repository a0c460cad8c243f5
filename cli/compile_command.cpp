#include <cstdio>

#include "cli/json.hpp"
#include "cli/source_options.hpp"
#include "cli/user_files.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"

namespace tenon::cli {
namespace {

tn_emit parse_emit(const std::string& name) {
  if (name == "llvm") return TN_EMIT_LLVM;
  if (name == "llvm-opt") return TN_EMIT_OPTIMIZED_LLVM;
  return name == "asm" ? TN_EMIT_ASSEMBLY : TN_EMIT_BINARY;
}

std::string describe(const tn_kernel_resources& resources) {
  const std::string shared = format("{} bytes of shared memory", resources.shared_bytes);
  if (resources.registers == 0 && resources.spill_bytes == 0) {
    return shared + "; the driver settles registers and spills: add --device to ask it";
  }
  const std::string registers =
      resources.registers == 0 ? "" : format("{} registers, ", resources.registers);
  return format("{}{} bytes spilled, {}", registers, resources.spill_bytes, shared);
}

Exit compile_kernel(const Arguments& arguments) {
  const std::string output = arguments.value("-o");
  const bool to_terminal = output == "-";
  if (to_terminal && arguments.has("--json")) {
    fail(TN_ERROR_INVALID_ARGUMENT, "--json and '-o -' both want standard output: name a file");
  }
  if (!to_terminal) check_output(output, arguments.value("FILE"));
  const std::string kernel = arguments.value("--kernel");
  const std::string target = arguments.value("--target");
  const Source source = read_source(arguments);
  auto [code, resources] = compile(target, source, kernel, parse_emit(arguments.value("--emit")));
  if (arguments.has("--device")) {
    const Device device = select_device(arguments.value("--device"));
    resources =
        Module::open_package(device, pack(source, {kernel}, {target})).kernel(kernel).resources();
  }
  if (to_terminal) {
    std::fwrite(code.data(), 1, code.size(), stdout);
  } else {
    write_file(output, code);
  }
  if (arguments.has("--json")) {
    print_json(Json::Object{{"kernel", kernel},
                            {"registers", resources.registers},
                            {"spill_bytes", resources.spill_bytes},
                            {"shared_bytes", resources.shared_bytes}});
  } else {
    std::fprintf(stderr, "%s: %s\n", kernel.c_str(), describe(resources).c_str());
  }
  return Exit::done;
}

}  // namespace

Command compile_command() {
  return {
      .name = "compile",
      .summary = "Compile a kernel for a target, with no device",
      .options = with_source_options({
          {"--kernel", "NAME", "Its C++ name, such as vector_add<float>", true},
          {"--target", "PLUGIN:ARCH", "cpu:native, or one that 'tenon devices --json' gives", true},
          {"-o,--output", "FILE", "Where to write it; - is standard output", true},
          {.names = "--emit",
           .value = "KIND",
           .help = "LLVM IR before or after optimisation, assembly, or what the plugin loads "
                   "(the default)",
           .choices = {"llvm", "llvm-opt", "asm", "binary"}},
          {"--device", "SELECTOR", "Report the figures of the kernel as this device loads it"},
          {"--json", "", "Print the kernel's registers, spills and shared memory as JSON"},
      }),
      .examples =
          {"tenon compile add.cpp --kernel 'add<float>' --target cpu:native --emit asm -o -",
           "tenon compile add.cpp --kernel add --target nvidia:sm_90a -D TILE=64 -o add.bin"},
      .run = compile_kernel,
  };
}

}  // namespace tenon::cli
