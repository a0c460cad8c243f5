#include "driver/library.hpp"

#include <cstdlib>
#include <dlfcn.h>
#include <memory>

#include <tenon/plugin.hpp>

#include "driver/errors.hpp"

namespace tenon::nvidia {
namespace {

[[noreturn]] void refuse_driver(const std::string& lacking, cuda::Result result) {
  if (result == cuda::error_stub_library) throw translate(result, "cuGetProcAddress");
  throw Error{TN_ERROR_NO_DEVICE,
              "the NVIDIA driver has no " + lacking + ": update it to release 525 or later",
              result};
}

tn_library open_driver() {
  // Not libcuda.so, which is often the toolkit's stub.
  constexpr const char* names[] = {"libcuda.so.1", nullptr};
  tn_library library = nullptr;
  if (plugin::host->open_library(names, &library) != TN_OK) {
    throw Error{TN_ERROR_NO_DEVICE,
                "cannot load libcuda.so.1: install the NVIDIA driver, or add its folder to "
                "LD_LIBRARY_PATH"};
  }
  return library;
}

template <typename... Parameters>
void resolve(cuda::Lookup& lookup, cuda::Entry<Parameters...>& entry, int version) {
  void* function = nullptr;
  int outcome = 0;
  const cuda::Result result =
      lookup(entry.name, &function, version, cuda::lookup_legacy_stream, &outcome);
  // A name that the driver lacks is a success with a null pointer.
  if (result != cuda::success || function == nullptr) refuse_driver(entry.name, result);
  entry.function = reinterpret_cast<decltype(entry.function)>(function);
}

/// The name of the driver's file behind its links. No call gives the release that it holds.
std::string driver_file_name() {
  Dl_info info{};
  if (dladdr(reinterpret_cast<void*>(api.initialize.function), &info) == 0) return "libcuda.so.1";
  const std::unique_ptr<char, void (*)(void*)> real{realpath(info.dli_fname, nullptr), std::free};
  const std::string path = real ? real.get() : info.dli_fname;
  return path.substr(path.rfind('/') + 1);
}

}  // namespace

void start_driver() {
  constexpr const char* lookup_name = "cuGetProcAddress_v2";
  auto* const lookup =
      reinterpret_cast<cuda::Lookup*>(plugin::host->find_symbol(open_driver(), lookup_name));
  if (lookup == nullptr) refuse_driver(lookup_name, cuda::success);
#define TN_RESOLVE(name, vendor_name, version, ...) resolve(*lookup, api.name, version);
  TN_CUDA_FUNCTIONS(TN_RESOLVE)
#undef TN_RESOLVE

  if (const cuda::Result result = api.initialize.function(0); result != cuda::success) {
    throw Error{TN_ERROR_NO_DEVICE, translate(result, api.initialize.name).what(), result};
  }
}

int cuda_version() {
  int version = 0;
  call(api.driver_version, &version);
  return version;
}

std::string describe_driver() {
  const int version = cuda_version();
  return "CUDA " + std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10) +
         ", " + driver_file_name();
}

}  // namespace tenon::nvidia
