/// \file
/// From source to kernels.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tenon/host/device.hpp>
#include <tenon/host/launch.hpp>

namespace tenon {
namespace detail {

/// Strings as the C API takes them: a list that ends in NULL.
inline std::vector<const char*> to_c_list(std::span<const std::string> strings) {
  std::vector<const char*> list;
  list.reserve(strings.size() + 1);
  for (const std::string& string : strings) list.push_back(string.c_str());
  list.push_back(nullptr);
  return list;
}

}  // namespace detail

struct Source {
  std::string text;
  /// For diagnostics. If it is a path with a folder, `#include "..."` looks there first.
  std::string name = "source.cpp";
  tn_source_files headers = {};  ///< Files in memory, which `#include` finds by name.
  std::vector<std::string> include_paths = {};
  std::vector<std::string> defines = {};  ///< `NAME` or `NAME=VALUE`.
  bool line_tables = false;

  /// One of `files`, with all of them as its headers.
  static Source embedded(tn_source_files files, std::string_view name) {
    for (const tn_source_file& file : std::span{files.files, files.count}) {
      if (file.name == name) return {{file.text, file.length}, file.name, files};
    }
    throw Error{TN_ERROR_NOT_FOUND, "no embedded file is named " + std::string{name}};
  }

  /// Calls `use` with this source in its C form.
  template <typename Use>
  auto with_c_form(Use use) const {
    const auto path_list = detail::to_c_list(include_paths);
    const auto define_list = detail::to_c_list(defines);
    return use(tn_source{sizeof(tn_source), line_tables, name.c_str(), text.data(), text.size(),
                         headers, path_list.data(), define_list.data()});
  }
};

class Kernel : public Handle<tn_kernel> {
 public:
  using Handle::Handle;

  std::string name() const { return info().name; }
  std::span<const tn_parameter* const> parameters() const {
    return {info().parameters, info().parameter_count};
  }
  const tn_kernel_resources& resources() const { return *info().resources; }

  std::uint32_t count_resident_clusters(const LaunchShape& shape) const {
    const tn_launch_shape c_shape = shape.get();
    std::uint32_t clusters = 0;
    check(tn_kernel_count_resident_clusters(get(), &c_shape, &clusters));
    return clusters;
  }

 private:
  const tn_kernel_info& info() const {
    if (!*this) throw Error{TN_ERROR_INVALID_ARGUMENT, "the kernel is null"};
    return *tn_kernel_describe(get());
  }
};

/// A kernel whose launches the host's compiler checks. CMake's `tenon_add_kernels()` makes them.
template <typename... Parameters>
struct TypedKernel {
  Kernel untyped;
};

class Module : public Handle<tn_module> {
 public:
  using Handle::Handle;

  Module(const Device& device, const Source& source) {
    check(source.with_c_form(
        [&](const tn_source& form) { return tn_module_create(device.get(), &form, out()); }));
  }
  Module(const Device& device, std::string_view text)
      : Module{device, Source{.text = std::string{text}}} {}

  /// Opens what `pack` wrote.
  static Module open_package(const Device& device, std::string_view bytes) {
    Module module;
    check(tn_module_open_package(device.get(), bytes.data(), bytes.size(), module.out()));
    return module;
  }

  Kernel kernel(const std::string& name) const { return kernels({name})[0]; }

  /// Much faster than one by one, where they have to be compiled.
  std::vector<Kernel> kernels(const std::vector<std::string>& names) const {
    std::vector<tn_kernel> raw(names.size());
    std::vector<Kernel> loaded(names.size());
    check(tn_module_kernels(get(), detail::to_c_list(names).data(), names.size(), raw.data()));
    for (std::size_t index = 0; index < raw.size(); ++index) *loaded[index].out() = raw[index];
    return loaded;
  }
};

struct Compiled {
  std::string code;
  tn_kernel_resources resources = {sizeof(tn_kernel_resources), 0, 0, 0, 0};
};

/// Compiles one kernel for `PLUGIN:ARCH`, with no device.
inline Compiled compile(const std::string& target, const Source& source, const std::string& kernel,
                        tn_emit emit = TN_EMIT_BINARY) {
  Compiled compiled;
  const tn_sink sink = sink_into(compiled.code);
  check(source.with_c_form([&](const tn_source& form) {
    return tn_compile(target.c_str(), &form, kernel.c_str(), emit, &sink, &compiled.resources);
  }));
  return compiled;
}

/// A package of the source, and of each kernel's binary for each target.
inline std::string pack(const Source& source, const std::vector<std::string>& kernels,
                        const std::vector<std::string>& targets) {
  std::string package;
  const tn_sink sink = sink_into(package);
  check(source.with_c_form([&](const tn_source& form) {
    return tn_pack(&form, detail::to_c_list(kernels).data(), detail::to_c_list(targets).data(),
                   &sink);
  }));
  return package;
}

}  // namespace tenon
