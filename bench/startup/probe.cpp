/// \file
/// A small application that times its own start, for `tenon-bench startup`.
///
///     startup_probe DEVICE load KERNELS AT_A_TIME SALT [unchecked]
///     startup_probe DEVICE certify
///
/// It prints the seconds that the step took, its peak memory in KiB, and 1 if it has mapped LLVM.
/// The device is opened first, so that starting the vendor's driver is not counted.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

#include <tenon/conformance.h>
#include <tenon/tenon.hpp>

#include "core/support/files.hpp"
#include "core/support/text.hpp"

namespace tenon::bench {
namespace {

constexpr const char* source = R"(
#include <tenon/device.hpp>
using namespace tenon;
template <int Factor>
TN_KERNEL void scale_and_add(const float* lhs, const float* rhs, float* out, int size) {
  const auto i = global_idx().x;
  if (i < size) out[i] = Factor * lhs[i] + rhs[i];
}
)";

template <typename Step>
double seconds_for(Step step) {
  const auto start = std::chrono::steady_clock::now();
  step();
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

/// The salt is the first factor, so that each salt gives kernels that no cache has seen.
double load(const Stream& stream, int count, int at_a_time, int salt, bool checked) {
  Kernel last;
  const double seconds = seconds_for([&] {
    const Module module{stream.device(), source};
    std::vector<std::string> names;
    for (int index = 0; index < count; ++index) {
      names.push_back(format("scale_and_add<{}>", salt + index));
      if (std::ssize(names) < at_a_time && index + 1 < count) continue;
      last = module.kernels(names).back();
      names.clear();
    }
  });

  const Buffer<f32> values = stream.upload(std::vector<f32>(1000, 1));
  stream.launch(last, {.grid = 8, .block = 128}, values, values, values, 1000);
  const std::vector<f32> result = stream.download(values);
  if (checked && result != std::vector(1000, static_cast<f32>(salt + count))) {
    fail(TN_ERROR_INTERNAL, "{} gave a wrong result", last.name());
  }
  return seconds;
}

long peak_kib() {
  constexpr std::string_view label = "VmHWM:";
  const std::string status = read_file("/proc/self/status");
  const std::size_t found = status.find(label);
  return found == std::string::npos ? -1 : std::stol(status.substr(found + label.size()));
}

bool maps_llvm() {
  const std::string maps = read_file("/proc/self/maps");
  return maps.find("/libLLVM") != std::string::npos || maps.find("/libclang") != std::string::npos;
}

void run(const std::vector<std::string>& words) {
  const Stream stream{select_device(words.at(0))};
  const double seconds =
      words.at(1) == "certify"
          ? seconds_for([&] { check(tn_conformance_certify(stream.device().get(), nullptr)); })
          : load(stream, std::stoi(words.at(2)), std::stoi(words.at(3)), std::stoi(words.at(4)),
                 words.back() != "unchecked");
  std::printf("%.9f %ld %d\n", seconds, peak_kib(), maps_llvm() ? 1 : 0);
}

}  // namespace
}  // namespace tenon::bench

int main(int count, char** words) try {
  tenon::bench::run({words + 1, words + count});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
