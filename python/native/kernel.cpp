// Users' own kernels: modules, and launches with Python's values as arguments.
#include <array>
#include <cstring>
#include <memory_resource>

#include "python/native/array.hpp"
#include "python/native/device.hpp"
#include "python/native/stream.hpp"
#include "python/native/waiting.hpp"

namespace tenon::python {
namespace {

struct PythonModule {
  ~PythonModule() { release_without_gil(module); }

  Module module;
  Device device;
};

Dim3 to_extents(nb::handle given, const char* role) {
  i64 single = 0;
  if (nb::try_cast(given, single)) return {single};
  std::array<i64, 3> extents{1, 1, 1};
  const bool is_tuple = nb::isinstance<nb::tuple>(given) || nb::isinstance<nb::list>(given);
  const std::size_t count = is_tuple ? nb::len(given) : 0;
  bool fits = count >= 1 && count <= extents.size();
  for (std::size_t axis = 0; fits && axis < count; ++axis) {
    fits = nb::try_cast(given[axis], extents[axis]);
  }
  if (!fits) refuse_type(role, "one, two or three integers", given);
  return {extents[0], extents[1], extents[2]};
}

template <typename T>
bool store(nb::handle given, void* place) {
  T value{};
  if (!nb::try_cast(given, value)) return false;
  std::memcpy(place, &value, sizeof value);
  return true;
}

/// False for a value that does not fit, and for a type that the host does not compute in.
bool store_number(nb::handle given, tn_dtype dtype, void* place) {
  const auto store_any = [&]<typename... Types>() {
    return ((dtype == dtype_of<Types> && store<Types>(given, place)) || ...);
  };
  return store_any.operator()<i32, i64, f32, u32, u64, f64, bool, i8, i16, u8, u16>();
}

class PythonKernel {
 public:
  PythonKernel(Kernel kernel, Device device)
      : kernel_{std::move(kernel)}, device_{std::move(device)} {}
  PythonKernel(PythonKernel&&) = default;
  ~PythonKernel() { release_without_gil(kernel_); }

  std::string name() const { return kernel_.name(); }

  void launch(const nb::args& given, nb::handle grid, nb::handle block, u32 shared_bytes,
              nb::handle cluster) const {
    const auto parameters = kernel_.parameters();
    if (given.size() != parameters.size()) {
      throw nb::type_error((name() + " takes " + std::to_string(parameters.size()) +
                            " arguments, and was given " + std::to_string(given.size()))
                               .c_str());
    }
    const LaunchShape shape{to_extents(grid, "the grid"), to_extents(block, "the block"),
                            shared_bytes, to_extents(cluster, "the cluster")};
    OpenStream& open = OpenStream::current(device_);
    std::array<std::byte, 1024> room;
    std::pmr::monotonic_buffer_resource arena{room.data(), room.size()};
    std::pmr::vector<tn_argument> arguments{&arena};
    arguments.reserve(parameters.size());
    for (const nb::handle argument : given) {
      const tn_parameter& parameter = *parameters[arguments.size()];
      arguments.push_back(parameter.kind == TN_PARAMETER_POINTER
                              ? to_pointer(argument, parameter, open)
                              : to_value(argument, parameter, arena.allocate(parameter.bytes)));
    }
    without_gil([&] { open.stream.launch_with(kernel_, shape, arguments); });
  }

 private:
  std::string describe(const tn_parameter& parameter) const {
    return name() + ": '" + parameter.name + "' (" + parameter.type + ")";
  }

  tn_argument to_pointer(nb::handle given, const tn_parameter& parameter, OpenStream& open) const {
    if (given.is_none()) return Argument{nullptr};
    const Array* array = Array::of(given);
    if (!array) refuse_type(describe(parameter), "a tenon.Array or None", given);
    if (array->tensor.offset != 0) {
      refuse(describe(parameter) + " has a negative stride: pass its contiguous()");
    }
    if (array->is_read_only && !std::string_view{parameter.type}.starts_with("const ")) {
      refuse(describe(parameter) + " may be written, and the array is read-only");
    }
    open.note_use(array->loan);
    return {array->tensor.buffer.get(), 0, TN_ARGUMENT_BUFFER, array->tensor.dtype};
  }

  tn_argument to_value(nb::handle given, const tn_parameter& parameter, void* place) const {
    if (!store_number(given, parameter.dtype, place)) {
      const auto bytes =
          nb::cast<nb::bytes>(nb::module_::import_("tenon._dtypes")
                                  .attr("encode")(given, name_of(parameter.dtype), parameter.bytes,
                                                  describe(parameter)));
      std::memcpy(place, bytes.data(), parameter.bytes);
    }
    return {place, parameter.bytes, TN_ARGUMENT_VALUE, parameter.dtype};
  }

  Kernel kernel_;
  Device device_;
};

nb::list load_kernels(const PythonModule& self, const std::vector<std::string>& names) {
  nb::list kernels;
  for (Kernel& kernel : without_gil([&] { return self.module.kernels(names); })) {
    kernels.append(PythonKernel{std::move(kernel), self.device});
  }
  return kernels;
}

/// Text alone is refused, since it would be taken letter by letter.
std::vector<std::string> to_strings(nb::handle given, const std::string& what, const char* wanted) {
  if (nb::isinstance<nb::str>(given) || !nb::isinstance<nb::iterable>(given)) {
    refuse_type(what, wanted, given);
  }
  std::vector<std::string> strings;
  for (const nb::handle each : given) {
    const nb::object text =
        nb::hasattr(each, "__fspath__") ? each.attr("__fspath__")() : nb::borrow(each);
    if (!nb::try_cast(text, strings.emplace_back())) refuse_type("each of " + what, "text", each);
  }
  return strings;
}

std::vector<std::string> to_defines(nb::handle given) {
  auto defines = to_strings(given, "'defines'", "a dict, or a list such as ['NAME=VALUE']");
  if (!nb::hasattr(given, "keys")) return defines;
  for (std::string& define : defines) {
    const nb::object value = given[define.c_str()];
    if (nb::isinstance<nb::bool_>(value)) {
      define += nb::cast<bool>(value) ? "=1" : "=0";
    } else {
      define.append("=").append(nb::str{value}.c_str());
    }
  }
  return defines;
}

}  // namespace

void bind_kernels(nb::module_& module) {
  nb::class_<PythonKernel>(module, "Kernel", "A compiled kernel. Calling it queues a launch.")
      .def_prop_ro("name", &PythonKernel::name, "The name that it was asked for by.")
      .def("__call__", &PythonKernel::launch, "arguments"_a, "grid"_a, "block"_a,
           "shared_bytes"_a = 0, "cluster"_a = 1,
           "Queues a launch on the current stream. `grid`, `block` and `cluster` take up to three "
           "extents.");

  nb::class_<PythonModule>(module, "Module", "C++ source, whose kernels compile on first use.")
      .def(
          "__init__",
          [](PythonModule* self, const std::string& text, nb::handle given, const std::string& name,
             nb::handle defines, nb::handle include_paths) {
            const Device device = to_device(given);
            const Source source{text,
                                name,
                                {},
                                to_strings(include_paths, "'include_paths'", "a list of folders"),
                                to_defines(defines)};
            new (self) PythonModule{without_gil([&] { return Module{device, source}; }), device};
          },
          "source"_a, "device"_a = nb::none(), nb::kw_only(), "name"_a = "source.cpp",
          "defines"_a = nb::tuple{}, "include_paths"_a = nb::tuple{})
      .def(
          "kernel",
          [](const PythonModule& self, const std::string& name) -> nb::object {
            return load_kernels(self, {name})[0];
          },
          "name"_a, "Compiles a kernel, such as 'scale<float>', or loads it from the cache.")
      .def("kernels", load_kernels, "names"_a, "Several kernels, from one run of the compiler.");
}

}  // namespace tenon::python
