/// \file
/// An application that does one thing to its own process, for process_test.py. It prints a kernel's
/// result, or the error.
#include <cstdio>
#include <string>
#include <unistd.h>

#include <sys/wait.h>

#include <tenon/tenon.hpp>

#include "core/support/files.hpp"

namespace {

constexpr const char* source = R"(#include <tenon/device.hpp>
TN_KERNEL void store(int* out) { *out = 42; }
TN_KERNEL void farewell() { tenon::print("goodbye"); })";

// Constructed before the runtime starts, and so destroyed after everything in it.
tenon::Stream global_stream;
tenon::Kernel global_kernel;
tenon::Buffer<int> global_buffer;

void run_store(const std::string& package = "") {
  try {
    const tenon::Stream stream{tenon::select_device()};
    const auto module = package.empty() ? tenon::Module{stream.device(), source}
                                        : tenon::Module::open_package(stream.device(), package);
    const auto out = stream.allocate<int>(1);
    stream.launch(module.kernel("store"), {}, out);
    std::printf("%d\n", stream.download(out)[0]);
  } catch (const tenon::Error& error) {
    std::printf("status %d: %s\n", error.status(), error.what());
  }
  std::fflush(stdout);
}

void leave_work_in_globals() {
  global_stream = tenon::Stream{tenon::select_device()};
  global_kernel = tenon::Module{global_stream.device(), source}.kernel("farewell");
  global_buffer = global_stream.allocate<int>(1 << 22);
  global_stream.fill(global_buffer, 1);
  global_stream.launch(global_kernel, {});
}

int run_store_in_fork() {
  if (fork() == 0) {
    run_store();
    return 0;
  }
  int status = 0;
  wait(&status);
  return status == 0 ? 0 : 1;
}

}  // namespace

int main(int count, char** arguments) {
  const std::string action = count > 1 ? arguments[1] : "";
  if (action == "globals" || action == "fork-after") leave_work_in_globals();
  if (action == "fork-after") global_stream.synchronize();
  if (action.starts_with("fork")) return run_store_in_fork();
  if (action == "pack")
    tenon::write_file(arguments[2], tenon::pack({source}, {"store"}, {arguments[3]}));
  if (action == "open") run_store(tenon::read_file(arguments[2]));
  if (action == "run" || action == "maps") run_store();
  if (action == "maps") std::fputs(tenon::read_file("/proc/self/maps").c_str(), stdout);
  return 0;
}
