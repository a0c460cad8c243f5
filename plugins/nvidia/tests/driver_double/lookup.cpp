/// \file
/// The double's two exports, and what every call goes through.
#include <mutex>
#include <string_view>

#include "tests/driver_double/driver.hpp"

#define TN_EXPORT extern "C" __attribute__((visibility("default")))

namespace tenon::nvidia::driver_double {
namespace {

std::mutex mutex;
/// Never destroyed, so that it is there for calls from static destructors.
Driver& driver = *new Driver;

template <typename Call>
cuda::Result guard(const char* name, Call call) {
  const std::lock_guard lock{mutex};
  Control& control = driver.control;
  ++control.calls[name];
  if (const auto failure = control.failures.extract(name)) return failure.mapped();
  try {
    call();
    return cuda::success;
  } catch (const Refusal& refusal) {
    if (refusal.rule) control.violations.push_back(std::string{name} + ": " + refusal.rule);
    return refusal.result;
  }
}

struct Exported {
  int version;
  void* function;
};

const auto& exported = *[] {
  auto* const all = new std::map<std::string_view, Exported>;
  cuda::Api& api = driver.control.api;
#define TN_BIND(name, vendor_name, version, ...)                    \
  api.name.function = [](auto... arguments) {                       \
    return guard(#vendor_name, [&] { driver.name(arguments...); }); \
  };                                                                \
  (*all)[#vendor_name] = {version, reinterpret_cast<void*>(api.name.function)};
  TN_CUDA_FUNCTIONS(TN_BIND)
#undef TN_BIND
  return all;
}();

}  // namespace

TN_EXPORT Control* driver_double_control() { return &driver.control; }

// NOLINTNEXTLINE(readability-identifier-naming): the vendor's name.
TN_EXPORT cuda::Result cuGetProcAddress_v2(const char* name, void** function, int version,
                                           std::uint64_t flags, int* outcome) {
  return guard("cuGetProcAddress", [&] {
    require(flags == cuda::lookup_legacy_stream, "the null stream must be the legacy one");
    const auto found = exported.find(name);
    const bool present = found != exported.end() && driver.control.missing_function != name;
    require(!present || found->second.version == version, "the version must be the prototype's");
    *function = present ? found->second.function : nullptr;
    *outcome = present ? 0 : 1;
  });
}

}  // namespace tenon::nvidia::driver_double
