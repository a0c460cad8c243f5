/// \file
/// What only a real GPU can show, beyond what the conformance suite asks of every device.
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include <tenon/tenon.hpp>

#include "core/testing/testing.hpp"

namespace tenon::nvidia {
namespace {

constexpr const char* source = R"(
#include <tenon/device.hpp>
using namespace tenon;

/// Threads outside `stay` return. The others arrive at different times.
TN_KERNEL void after_return(u32 stay, u32* out) {
  TN_SHARED u32 marks[64];
  const i32 thread = thread_idx().x;
  if ((stay >> lane_id() & 1) == 0) return;
  for (i32 turn = 0; turn < 20 * thread; ++turn) atomic_add(out + 3 * thread, 0);

  const u32 lanes = intrinsic::ballot(true);
  out[3 * thread] = lanes;
  out[3 * thread + 1] = intrinsic::shuffle(thread, 31 - __builtin_clz(lanes));
  marks[thread] = thread + 100;
  barrier();
  out[3 * thread + 2] = marks[32 + __builtin_ctz(stay)];
}

TN_KERNEL void add(i32* value, i32 amount) { *value += amount; }
)";

Device gpu() {
  try {
    return select_device("nvidia");
  } catch (const Error& error) {
    std::printf("skipped: %s\n", error.what());
    std::exit(77);
  }
}

struct OnGpu {
  Stream stream{gpu()};
  std::vector<Kernel> kernels = Module{stream.device(), source}.kernels({"after_return", "add"});
  const Kernel& after_return = kernels[0];
  const Kernel& add = kernels[1];
};

TEST_CASE_FIXTURE(OnGpu, "warps and barriers work in a partial warp whose lanes have returned") {
  constexpr int threads = 45;
  for (const u32 stay : {0xffffffffU, 0xaaaaaaaaU, 0x80000410U, 0x00000001U}) {
    std::vector<u32> expected(3 * threads);
    for (int thread = 0; thread < threads; ++thread) {
      if ((stay >> thread % 32 & 1) == 0) continue;
      const u32 lanes = thread < 32 ? stay : stay & ((1U << (threads - 32)) - 1);
      expected[3 * thread] = lanes;
      expected[3 * thread + 1] = thread / 32 * 32 + 31 - std::countl_zero(lanes);
      expected[3 * thread + 2] = 132 + std::countr_zero(stay);
    }
    const Buffer<u32> out = stream.upload(std::vector<u32>(3 * threads));
    stream.launch(after_return, {.block = threads}, stay, out);
    CAPTURE(stay);
    CHECK(stream.download(out) == expected);
  }
}

TEST_CASE_FIXTURE(OnGpu, "a thread with no context launches on our stream and the default one") {
  for (const Stream& each : {stream, Stream::wrap(stream.device(), nullptr)}) {
    const Buffer<i32> value = each.upload(std::vector{40});
    std::thread{[&] { CHECK_NOTHROW(each.launch(add, {}, value, 2)); }}.join();
    CHECK(each.download(value)[0] == 42);
  }
}

TEST_CASE_FIXTURE(OnGpu, "pinned memory is filled and copied in stream order") {
  const Buffer<i32> pinned{stream.device(), 2, TN_MEMORY_PINNED};
  stream.fill(pinned, 40);
  stream.launch(add, {}, pinned, 2);
  stream.copy(pinned.view(1, 1), pinned.view(0, 1));
  stream.synchronize();
  CHECK(pinned.host_pointer()[1] == 42);
}

TEST_CASE_FIXTURE(OnGpu, "the driver tells its own memory from the host's") {
  const Device device = stream.device();
  const Buffer<i32> own{device, 16};
  i32 on_stack = 0;
  CHECK(Buffer<i32>::wrap(device, own.device_pointer() + 1, 15).address() == own.address() + 4);
  CHECK_FAILS(Buffer<i32>::wrap(device, &on_stack, 1), TN_ERROR_INVALID_ARGUMENT, "not device");
  CHECK_FAILS(Buffer<i32>::wrap(device, own.device_pointer(), 1LL << 40), TN_ERROR_INVALID_ARGUMENT,
              "its allocation ends after");
}

}  // namespace
}  // namespace tenon::nvidia
