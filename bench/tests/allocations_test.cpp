#include "bench/launch/allocations.hpp"

#include <array>

#include <tenon/tenon.hpp>

#include "core/testing/testing.hpp"

namespace tenon::bench {
namespace {

constexpr const char* source = R"(
#include <tenon/device.hpp>
struct Wide { int values[512]; };
TN_KERNEL void narrow(int* out, int value) { tenon::atomic_add(out, value); }
TN_KERNEL void wide(int* out, const Wide& wide) { tenon::atomic_add(out, wide.values[511]); }
)";

TEST_CASE("the count includes what libtenon allocates") {
  const Device device = select_device(testing::device_selector());
  const u64 before = allocation_count();
  const Stream stream{device};
  CHECK(allocation_count() > before);
}

TEST_CASE("a launch allocates nothing, however many are queued") {
  const Stream stream{select_device(testing::device_selector())};
  const std::vector<Kernel> kernels = Module{stream.device(), source}.kernels({"narrow", "wide"});
  const Buffer<i32> out{stream.device(), 1};
  const std::array<i32, 512> wide{};
  const auto launch_many = [&] {
    for (int round = 0; round < 5000; ++round) {
      stream.launch(kernels[0], {.grid = 4, .block = 32}, out, 1);
      stream.launch(kernels[1], {}, out, wide);
    }
  };
  // A plugin may start its threads on first use.
  stream.launch(kernels[0], {.grid = 1024, .block = 32}, out, 1);
  stream.synchronize();

  const u64 before = allocation_count();
  launch_many();
  const u64 after = allocation_count();
  stream.synchronize();
  CHECK(after == before);
}

}  // namespace
}  // namespace tenon::bench
