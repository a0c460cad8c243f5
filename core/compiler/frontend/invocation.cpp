#include "core/compiler/frontend/invocation.hpp"

#include "core/support/files.hpp"
#include "core/support/text.hpp"

namespace tenon::compiler {
namespace {

using protocol::IntrinsicRow;
using protocol::Target;

const Arguments language{
    "-xc++", "-std=c++20", "-O3", "-ffreestanding", "-fno-rtti", "-fno-threadsafe-statics",
    "-fgnuc-version=4.2.1", "-fconvergent-functions", "-fvisibility=hidden",
    "-ffp-contract=fast-honor-pragmas", "-disable-free", "-ferror-limit", "10",
    // Kernels view one memory as several types all the time.
    "-relaxed-aliasing",
    // `int64_t` is `i64` everywhere, or code that mixes them would compile for only some targets.
    "-U__INT64_TYPE__", "-D__INT64_TYPE__=long", "-U__INT64_C", "-D__INT64_C(c)=c##L",
    "-U__UINT64_TYPE__", "-D__UINT64_TYPE__=unsigned long", "-U__UINT64_C", "-D__UINT64_C(c)=c##UL",
    // Every call is inlined, so how vectors are passed does not matter.
    "-Wno-psabi", "-Werror=return-type", "-Werror=vla", "-nostdsysteminc", "-nobuiltininc"};

std::string available_rows(const Target& target) {
  std::vector<std::string> ids;
  for (const IntrinsicRow& row : protocol::intrinsic_rows()) {
    if (target.lowering_supplies(row) || target.find_binding(row) != nullptr) {
      ids.push_back(std::to_string(row.id));
    }
  }
  return join(ids, ",");
}

/// The macros behind <tenon/device/target.hpp>.
Arguments target_defines(const Target& target) {
  Arguments defines{format("-DTN_TARGET_WARP_SIZE={}", target.warp_size),
                    format("-DTN_TARGET_SIMD_BYTES={}", target.simd_bytes),
                    format("-DTN_TARGET_SIMD_REGISTERS={}", target.simd_registers),
                    format("-DTN_TARGET_MAX_BLOCK_THREADS={}", target.max_block_threads),
                    format("-DTN_TARGET_MAX_SHARED_BYTES={}", target.max_shared_bytes),
                    format("-DTN_TARGET_RUNS_AS_LOOPS={:d}", target.runs_as_loops()),
                    format("-DTN_TARGET_CAPABILITIES={}UL", target.capabilities),
                    format("-DTN_TARGET_INTRINSICS={}", available_rows(target))};
  if (!target.main_header.empty()) {
    defines.push_back(format("-DTN_TARGET_MAIN_HEADER=<{}>", target.main_header));
  }
  return defines;
}

/// `value, lane` for `(u32 value, i32 lane)`.
std::string parameter_names(const IntrinsicRow& row) {
  std::vector<std::string> names;
  for (const auto parameter : split(row.parameters.substr(1, row.parameters.size() - 2), ',')) {
    names.emplace_back(split(parameter, ' ').back());
  }
  return join(names, ", ");
}

/// The name as seen from the global namespace, whatever namespace it is then written in.
std::string qualified(std::string_view name) {
  return format("{}{}", name.starts_with("::") ? "" : "::", name);
}

}  // namespace

Arguments operator+(Arguments arguments, const Arguments& more) {
  arguments.insert(arguments.end(), more.begin(), more.end());
  return arguments;
}

Arguments target_arguments(const Target& target) {
  Arguments machine{"-triple", target.triple};
  if (!target.cpu.empty()) machine = machine + Arguments{"-target-cpu", target.cpu};
  for (const std::string_view feature : split(target.features, ',')) {
    if (!feature.empty()) machine = machine + Arguments{"-target-feature", std::string{feature}};
  }
  if (target.binary_format == TN_BINARY_SHARED_LIBRARY) {
    machine = machine + Arguments{"-mrelocation-model", "pic", "-pic-level", "2"};
  }
  Arguments headers{"-fmacro-prefix-map=" + paths::source + "=",
                    "-fmacro-prefix-map=" + paths::resources + "include/=",
                    "-fmacro-prefix-map=" + paths::target + "="};
  for (const std::string& folder : {paths::target, paths::resources + "include",
                                    paths::resources + "libcxx", paths::resources + "clang"}) {
    headers.push_back("-isystem" + folder);
  }
  return language + machine + headers + target_defines(target) + target.clang_options;
}

Arguments library_defines(const protocol::Source& source) {
  Arguments defines;
  for (const std::string& define : source.defines) {
    const std::string_view name = split(define, '=').front();
    if (name == "NDEBUG" || name.starts_with("TN_")) defines.push_back("-D" + define);
  }
  return defines;
}

std::string prelude_text(const Target& target) {
  std::string text = format("#include <tenon/device.hpp>\n#include \"{}compiler/request.hpp\"\n",
                            paths::resources);
  text += "namespace tenon::intrinsic {\n";
  for (const IntrinsicRow& row : protocol::intrinsic_rows()) {
    const protocol::Binding* binding = target.find_binding(row);
    if (binding == nullptr || binding->names_llvm_intrinsic()) continue;
    text += format("TN_INLINE {} {}{} {{ return {}({}); }}\n", row.result, row.name, row.parameters,
                   qualified(binding->symbol), parameter_names(row));
  }
  return text + "}\n";
}

std::string defines_text(const protocol::Source& source) {
  std::string text;
  for (const std::string& define : source.defines) {
    if (define.find_first_of("\r\n") != std::string::npos) {
      fail(TN_ERROR_COMPILATION, "error: write the define `{}` on one line", trim(define));
    }
    const std::size_t equals = define.find('=');
    text += format("#define {} {}\n\n", define.substr(0, equals),
                   equals == std::string::npos ? "1" : define.substr(equals + 1));
  }
  return text;
}

Arguments include_arguments(const protocol::Source& source) {
  Arguments arguments{"-iquote", paths::source, "-I", paths::source};
  if (const std::string folder = parent_folder(source.main.name); !folder.empty()) {
    arguments = arguments + Arguments{"-iquote", folder};
  }
  for (const std::string& folder : source.include_paths) {
    arguments = arguments + Arguments{"-I", folder};
  }
  return arguments;
}

std::string requests_text(std::span<const std::string> kernels) {
  // The empty line ends a last line that was continued with a backslash.
  std::string text = format("\n\n#line 1 \"{}\"\nnamespace {} {{ using namespace ::tenon; ",
                            request_file, request_namespace);
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    const std::string_view name = trim(kernels[index]);
    if (name.empty() || name.find_first_of(";\r\n") != std::string::npos) {
      fail(TN_ERROR_NOT_FOUND, "error: `{}` is not a kernel's name, such as `add<float>`", name);
    }
    text += format(
        "constexpr auto tenon_kernel_{0} = (&{1}); extern \"C\" constexpr auto tenon_request_{0} = "
        "::tenon::detail::make_request<tenon_kernel_{0}>(tenon_kernel_{0});\n",
        index, qualified(name));
  }
  return text + "}\n";
}

}  // namespace tenon::compiler
