#include "python/native/device.hpp"

#include <tenon/conformance.h>

#include "python/native/stream.hpp"
#include "python/native/waiting.hpp"

namespace tenon::python {
namespace {

Device default_device() {
  if (const OpenStream* entered = OpenStream::innermost()) return entered->device;
  static auto& usual = *new Device;
  if (!usual) usual = without_gil([] { return select_device(); });
  return usual;
}

nb::object capabilities_of(const Device& device) {
  nb::list names;
#define TN_ADD_NAME(enumerator, name, bit, meaning) \
  if (device.can(TN_CAN(enumerator))) names.append(#name);
  TN_CAPABILITIES(TN_ADD_NAME)
#undef TN_ADD_NAME
  return nb::steal(PyFrozenSet_New(names.ptr()));
}

std::optional<std::string> certificate_of(const Device& device) {
  tn_certificate_state state{};
  without_gil([&] { check(tn_conformance_state(device.get(), &state)); });
  if (state == TN_CERTIFICATE_NONE) return std::nullopt;
  if (state == TN_CERTIFICATE_PASSED) return "passed";
  return state == TN_CERTIFICATE_LIMITED ? "limited" : "failed";
}

/// The gate cannot be stopped, so an exception of `progress` is raised once it has ended.
void certify(const Device& device, nb::handle progress) {
  struct Listener {
    nb::handle function;
    std::exception_ptr raised;
  } listener{progress, nullptr};
  const auto report = [](void* context, const char* name, size_t done, size_t total) {
    auto& [function, raised] = *static_cast<Listener*>(context);
    const nb::gil_scoped_acquire held;
    try {
      if (!raised && !function.is_none()) function(name, done, total);
    } catch (...) {
      raised = std::current_exception();
    }
  };
  const tn_progress reporter{report, &listener};
  without_gil([&] { check(tn_conformance_certify(device.get(), &reporter)); });
  if (listener.raised) std::rethrow_exception(listener.raised);
}

}  // namespace

Device to_device(nb::handle given) {
  if (given.is_none()) return default_device();
  if (nb::isinstance<Device>(given)) return nb::cast<const Device&>(given);
  if (!nb::isinstance<nb::str>(given)) refuse_type("a device", "a Device or a selector", given);
  const auto selector = nb::cast<std::string>(given);
  return without_gil([&] { return select_device(selector); });
}

void bind_devices(nb::module_& module) {
  nb::class_<Device>(module, "Device", "A device, found by a selector such as 'nvidia:1'.")
      .def(
          "__init__", [](Device* self, nb::handle given) { new (self) Device{to_device(given)}; },
          "selector"_a = nb::none())
      .def_prop_ro("id", &Device::id, "A selector for just this device, such as 'cpu:0'.")
      .def_prop_ro(
          "name", [](const Device& self) { return &self.info().name[0]; }, "The product's name.")
      .def_prop_ro("capabilities", capabilities_of,
                   "The names of its optional features, such as 'f64'.")
      .def_prop_ro(
          "warp_size", [](const Device& self) { return self.info().warp_size; },
          "The threads in a warp.")
      .def_prop_ro(
          "compute_units", [](const Device& self) { return self.info().compute_units; },
          "Its multiprocessors or cores.")
      .def_prop_ro(
          "total_memory", [](const Device& self) { return self.info().memory_bytes; }, "In bytes.")
      .def_prop_ro("certificate", certificate_of,
                   "The gate's stored verdict, or None if it has not run.")
      .def("certify", certify, "progress"_a = nb::none(),
           "Passes the gate now, calling `progress(test, done, total)` as it goes.")
      .def(
          "memory_allocated", [](const Device& self) { return self.pool_usage().used_bytes; },
          "The bytes of its pool that are in use.")
      .def(
          "memory_reserved",
          [](const Device& self) {
            const tn_pool_usage usage = self.pool_usage();
            return usage.used_bytes + usage.cached_bytes;
          },
          "The bytes of its pool, with those that it keeps for later.")
      .def(
          "empty_cache", [](const Device& self) { wait([&] { self.trim(); }); },
          "Gives back the memory that its pool keeps for later.")
      .def(
          "synchronize", [](const Device& self) { wait([&] { self.synchronize(); }); },
          "Waits for the work on all its streams.")
      .def(
          "__eq__", [](const Device& self, const Device& other) { return self == other; },
          nb::is_operator())
      .def("__hash__", [](const Device& self) { return std::hash<tn_device>{}(self.get()); })
      .def("__reduce__",
           [](const Device& self) {
             return nb::make_tuple(nb::type<Device>(), nb::make_tuple(self.id()));
           })
      .def("__str__", &Device::id)
      .def("__repr__", [](const Device& self) { return "Device('" + self.id() + "')"; });
  module.def(
      "devices", [] { return without_gil(list_devices); }, "The devices that the plugins find.");
}

}  // namespace tenon::python
