/// \file
/// Calls <tenon/conformance.h> as an application would, and prints a line for each outcome:
///
///     gate_probe DEVICE state|check|certify|pause...
#include <cstdio>
#include <string_view>

#include <tenon/conformance.h>

namespace {

void show_progress(void* /*context*/, const char* name, size_t done, size_t total) {
  std::printf("progress %zu %zu %s\n", done, total, name);
}

tn_status perform(std::string_view action, tn_device device) {
  if (action == "certify") {
    const tn_progress progress{show_progress, nullptr};
    return tn_conformance_certify(device, &progress);
  }
  if (action == "pause") {
    std::puts("paused");
    std::fflush(stdout);
    std::getchar();
    return TN_OK;
  }
  if (action == "check") {
    tn_capabilities usable = 0;
    const tn_status status = tn_conformance_check(device, &usable);
    const unsigned long long lost = tn_device_describe(device)->capabilities & ~usable;
    if (status == TN_OK) std::printf("lost %#llx\n", lost);
    return status;
  }
  constexpr const char* names[] = {"none", "passed", "limited", "failed"};
  tn_certificate_state state{};
  const tn_status status = tn_conformance_state(device, &state);
  if (status == TN_OK) std::printf("state %s\n", names[state]);
  return status;
}

}  // namespace

int main(int count, char** arguments) {
  tn_device device = nullptr;
  if (count < 3 || tn_device_select(arguments[1], &device) != TN_OK) return 2;
  int exit_status = 0;
  for (int index = 2; index < count; ++index) {
    if (perform(arguments[index], device) == TN_OK) continue;
    std::printf("error %d %s\n", tn_last_error().status, tn_last_error().message);
    exit_status = 1;
  }
  std::fflush(stdout);
  return exit_status;
}
