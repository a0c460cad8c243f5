#include <cstdlib>
#include <dlfcn.h>

#include "python/native/bindings.hpp"

namespace tenon::python {
namespace {

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    // A compiler's log may quote source that is not UTF-8.
    const nb::object exception =
        nb::module_::import_("tenon._errors")
            .attr("from_status")(static_cast<int>(error.status()), nb::bytes{error.what()},
                                 error.vendor_code());
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  }
}

std::string runtime_path() {
  Dl_info library{};
  if (dladdr(tn_version(), &library) == 0) {
    throw Error{TN_ERROR_SYSTEM, "the loader does not say where libtenon is"};
  }
  return library.dli_fname;
}

/// `atexit` cannot change the status. This runs once the interpreter has closed its files.
void fail_at_exit() {
  Py_AtExit([] { std::exit(EXIT_FAILURE); });
}

}  // namespace
}  // namespace tenon::python

NB_MODULE(_native, module) {
  using namespace tenon::python;
  // Each device's default stream lives as long as the process.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_error);
  module.def("version", tn_version);
  module.def("runtime_path", runtime_path);
  module.def("fail_at_exit", fail_at_exit);
  bind_devices(module);
  bind_streams(module);
  bind_arrays(module);
  bind_dlpack(module);
  bind_kernels(module);
  bind_operations(module);
}
