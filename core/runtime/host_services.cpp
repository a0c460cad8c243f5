#include "core/runtime/host_services.hpp"

#include "core/platform/library.hpp"
#include "core/runtime/failure.hpp"
#include "core/support/text.hpp"

struct tn_library_s {
  tenon::platform::Library library;
};

namespace tenon::runtime {
namespace {

template <typename Open>
tn_status open_with(Open open, tn_status on_failure, tn_library* library) {
  const auto opened = [&] { *library = new tn_library_s{open()}; };
  return to_status(record_plugin_failure, opened) == TN_OK ? TN_OK : on_failure;
}

tn_status open_library(const char* const* names, tn_library* library) {
  const auto open = [&] { return platform::Library::find(to_strings(names)); };
  return open_with(open, TN_ERROR_NO_DEVICE, library);
}

tn_status open_library_image(const void* bytes, size_t count, tn_library* library) {
  const std::string_view image{static_cast<const char*>(bytes), count};
  return open_with([&] { return platform::Library::open_image(image); }, TN_ERROR_SYSTEM, library);
}

}  // namespace

constinit const tn_host host_services{
    .size = sizeof(tn_host),
    .abi_major = TN_ABI_MAJOR,
    .abi_minor = TN_ABI_MINOR,
    .fail = record_plugin_failure,
    .open_library = open_library,
    .open_library_image = open_library_image,
    .find_symbol = [](tn_library opened, const char* name) { return opened->library.symbol(name); },
    .close_library = [](tn_library opened) { delete opened; },
};

}  // namespace tenon::runtime
