// The devices themselves: their limits, the life of their buffers, and their schedule.
#include <set>

#include <tenon/tenon.hpp>

#include "core/testing/testing.hpp"

namespace tenon::testing {
namespace {

const std::string small_kernels = R"(using namespace tenon;
TN_KERNEL void touch(u8* byte) { *byte = 1; }
TN_KERNEL void take_ticket(u32* counter, u32* tickets) {
  tickets[thread_idx().x] = atomic_add(counter, 1U);
}
TN_KERNEL void overrun_everywhere(u32* words) { words[100 + thread_idx().x] = 1; }
TN_KERNEL void write_argument(const u32& given, u32* other) {
  *(other != nullptr ? other : const_cast<u32*>(&given)) = 1;
})";

struct OnDevice {
  explicit OnDevice(const char* selector = "check:warp32") : stream{select_device(selector)} {}

  void touch(u64 address) const {
    stream.launch(kernels[0], {}, reinterpret_cast<u8*>(address));
    stream.synchronize();
  }

  Stream stream;
  std::vector<Kernel> kernels = Module{stream.device(), small_kernels}.kernels(
      {"touch", "take_ticket", "overrun_everywhere", "write_argument"});
};

TEST_CASE_FIXTURE(OnDevice, "a buffer ends at its last byte, whatever its size") {
  for (const u64 size : {1, 255, 257, 100'001}) {
    const auto buffer = stream.allocate<u8>(size);
    touch(buffer.address() + size - 1);
    CHECK_FAILS(touch(buffer.address() + size), TN_ERROR_KERNEL_FAILED, "out-of-bounds write");
  }
}

TEST_CASE_FIXTURE(OnDevice, "a buffer is gone for the launches that follow its release") {
  u64 address = 0;
  {
    const auto buffer = stream.allocate<u8>(64);
    address = buffer.address();
    for (int turn = 0; turn < 100; ++turn) stream.launch(kernels[0], {.grid = 50}, buffer);
  }
  const auto successor = stream.allocate<u8>(64);
  CHECK(successor.address() != address);
  CHECK_FAILS(touch(address), TN_ERROR_KERNEL_FAILED,
              "use after free in block (0, 0, 0)\n  source.cpp:2:");
  touch(successor.address());
  CHECK(stream.device().pool_usage().cached_bytes == 0);
}

TEST_CASE_FIXTURE(OnDevice, "a launch that was queued before a release still has the buffer") {
  for (int turn = 0; turn < 20; ++turn) {
    stream.launch(kernels[0], {.grid = 1000}, stream.allocate<u8>(64));
  }
  CHECK_NOTHROW(stream.synchronize());
}

TEST_CASE_FIXTURE(OnDevice,
                  "a kernel can reach neither the host's memory nor change its arguments") {
  u8 hosts = 0;
  CHECK_FAILS(touch(reinterpret_cast<u64>(&hosts)), TN_ERROR_KERNEL_FAILED, "in no buffer");
  CHECK(hosts == 0);
  stream.launch(kernels[3], {}, u32{0}, static_cast<u32*>(nullptr));
  CHECK_FAILS(stream.synchronize(), TN_ERROR_KERNEL_FAILED, "write to read-only memory");
}

TEST_CASE_FIXTURE(OnDevice, "the seed decides the schedule and the report, and nothing else does") {
  const auto run_with = [&](const char* seed) {
    const ScopedEnvironment schedule{"TENON_CHECK_SEED", seed};
    const Stream seeded{stream.device()};
    const auto tickets = seeded.allocate<u32>(100);
    seeded.launch(kernels[1], {.block = 100}, seeded.upload(std::vector<u32>{0}), tickets);
    const std::vector<u32> order = seeded.download(tickets);
    CHECK(std::set(order.begin(), order.end()).size() == 100);
    seeded.launch(kernels[2], {.grid = 5000, .block = 100}, tickets);
    return std::pair{order, std::string{error_of([&] { seeded.synchronize(); }).what()}};
  };
  const auto first = run_with("1");
  const auto second = run_with("2");
  CHECK((run_with("1") == first));
  CHECK((first.first != second.first));
  CHECK(first.second != second.second);
  CHECK_FAILS(run_with("soon"), TN_ERROR_INVALID_ARGUMENT, "TENON_CHECK_SEED");
}

TEST_CASE("the minimal device has the least that the ABI allows") {
  const OnDevice minimal{"check:minimal"};
  const tn_device_info& info = minimal.stream.device().info();
  CHECK(info.kind == TN_DEVICE_CHECKING);
  CHECK(info.capabilities == 0);
  CHECK(info.max_block_threads == 128);
  CHECK(info.max_shared_bytes == 16384);
  CHECK(info.max_grid.x == 65535);
  CHECK(tn_buffer_host_pointer(minimal.stream.allocate<u8>(8).get()) == nullptr);
}

}  // namespace
}  // namespace tenon::testing
