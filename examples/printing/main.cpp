// Prints from a kernel, and then catches a failed assertion.
#include <cstdio>
#include <vector>

#include <tenon/tenon.hpp>

extern "C" const tn_source_files printing_kernels;

int main() try {
  const tenon::Stream stream{tenon::select_device()};
  const auto source = tenon::Source::embedded(printing_kernels, "printing.kernel.cpp");
  const auto kernels = tenon::Module{stream.device(), source}.kernels({"show", "check_positive"});
  const auto values = stream.upload(std::vector{1.0F, 2.5F, 3.0F, 4.0F, -5.0F, 6.0F});

  // Prints go to standard output, unless `Device::redirect_prints` sends them elsewhere.
  stream.launch(kernels[0], {.block = 2}, values);
  stream.synchronize();

  // On most GPUs a failed assertion ends the device's use in this process, so it comes last.
  try {
    stream.launch(kernels[1], {.block = 6}, values);
    stream.synchronize();
  } catch (const tenon::Error& failure) {
    std::printf("as intended: %s\n", failure.what());
    return 0;
  }
  return 1;
} catch (const tenon::Error& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
