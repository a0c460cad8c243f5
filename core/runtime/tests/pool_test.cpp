#include <atomic>
#include <thread>

#include "core/runtime/tests/fixture.hpp"

namespace tenon::testing {
namespace {

/// Keeps a stream busy with a kernel that will write to a buffer, until `finish`.
class HeldStream {
 public:
  HeldStream(const Stream& stream, const Kernel& spin, const Buffer<i32>& out)
      : stream_{stream}, go_{stream.device(), 1, TN_MEMORY_PINNED} {
    *go_.host_pointer() = 0;
    stream.launch(spin, {}, go_, out, 7);
  }
  ~HeldStream() { finish(); }

  void finish() const {
    std::atomic_ref{*go_.host_pointer()} = 1;
    stream_.synchronize();
  }

 private:
  Stream stream_;
  Buffer<i32> go_;
};

TEST_CASE("released memory goes at once to its own stream, and to others once its work is done") {
  const Device device = select_device("cpu");
  const Stream busy{device};
  const Stream other{device};
  const Kernel spin = test_kernel(device, "spin_then_store");
  auto buffer = other.allocate<i32>(1000);
  const u64 address = buffer.address();
  const HeldStream held{busy, spin, buffer};
  buffer = {};

  const auto on_other = other.allocate<i32>(1000);
  const Buffer<i32> unordered{device, 1000};
  CHECK(on_other.address() != address);
  CHECK(unordered.address() != address);
  CHECK(busy.allocate<i32>(1000).address() == address);

  held.finish();
  CHECK(other.allocate<i32>(1000).address() == address);
}

TEST_CASE("a view keeps its memory, and handles can go in any order") {
  Stream stream{select_device("bare")};
  const Device device = stream.device();
  Buffer<i32> view = stream.upload(counting<i32>(100)).view(98, 2);
  stream.fill(stream.allocate<i32>(100), 0);
  stream = {};
  CHECK((Stream{device}.download(view) == std::vector{99, 100}));
  CHECK(device.pool_usage().used_bytes >= 400);
  view = {};
  CHECK(device.pool_usage().used_bytes == 0);
  device.trim();
  CHECK(device.pool_usage().cached_bytes == 0);
}

TEST_CASE("running out of memory trims the pool first, and leaves the device usable") {
  const Stream stream{select_device("bare")};
  stream.fill(stream.allocate<u8>(12 << 20), 1);
  // Neither the cached block nor rounding up may stand in the way of the last byte.
  const auto most = stream.allocate<u8>(56 << 20);
  const auto small = stream.allocate<u8>(256);
  auto rest = stream.allocate<u8>((8 << 20) - 256);
  CHECK_FAILS(stream.allocate<u8>(1), TN_ERROR_OUT_OF_MEMORY, "the heap is full");
  CHECK_FAILS(stream.allocate<u8>(UINT64_MAX), TN_ERROR_OUT_OF_MEMORY, "limit of 64.0 MiB");
  CHECK_FAILS(stream.allocate<u8>((64 << 20) + 1), TN_ERROR_OUT_OF_MEMORY, "1 B more than");
  rest = {};
  CHECK((stream.download(stream.upload(counting<u8>(3))) == counting<u8>(3)));
}

// On `lagging`, no work is ever known to be done until it has been waited for.
TEST_CASE("staging memory is bounded, however far a stream is behind and whatever others do") {
  const Device device = select_device("lagging");
  const Stream stream{device};
  const Stream busy{device};
  busy.copy(busy.allocate<u8>(1), busy.allocate<u8>(1));
  const auto buffer = stream.allocate<u64>(5 << 17);
  const auto pinned_bytes = [&] {
    const tn_pool_usage usage = device.pool_usage(TN_MEMORY_PINNED);
    return usage.used_bytes + usage.cached_bytes;
  };

  std::vector<u64> values;
  SUBCASE("uploads") {
    for (u64 round = 0; round < 60; ++round) {
      values.assign(buffer.size() - round * 9'000, round);
      stream.upload(buffer, values);
    }
    CHECK((stream.download(buffer.view(values.size() - 1, 2)) == std::vector<u64>{59, 58}));
  }
  SUBCASE("small uploads, none of which may overwrite another") {
    values = counting<u64>(buffer.size());
    for (int lap = 0; lap < 9; ++lap) {
      for (u64 at = 0; at < values.size(); at += 1024) {
        stream.upload(buffer.view(at, 1024), std::span{values}.subspan(at, 1024));
      }
    }
    CHECK((stream.download(buffer) == values));
  }
  SUBCASE("fills that the core does by copies") {
    for (u64 round = 0; round < 1000; ++round) stream.fill(buffer.view(0, 8192), round);
    CHECK(stream.download(buffer.view(8191, 1))[0] == 999);
  }
  SUBCASE("downloads") {
    for (int round = 0; round < 12; ++round) stream.download(buffer);
  }
  CHECK(pinned_bytes() <= 36 << 20);
  CHECK(device.pool_usage(TN_MEMORY_PINNED).used_bytes == 0);
}

TEST_CASE("threads that share a device and a stream never see each other's memory") {
  for (const std::string& selector : devices_and_fallbacks()) {
    const Stream shared{select_device(selector)};
    const Kernel scale = test_kernel(shared.device(), "scale<float>");
    std::atomic<int> wrong = 0;
    const auto work = [&](int thread) {
      for (int round = 0; round < 40; ++round) {
        const Stream stream = round % 2 == 0 ? shared : Stream{shared.device()};
        const auto mark = static_cast<float>(thread * 100 + round);
        stream.launch(scale, {.block = 64}, stream.allocate<float>(64), 0.0F, 64);
        const auto values = stream.upload(std::vector(64, mark));
        stream.launch(scale, {.block = 64}, values, 2.0F, 64);
        if (stream.download(values) != std::vector(64, 2 * mark)) ++wrong;
      }
    };
    std::vector<std::thread> threads(6);
    for (int thread = 0; thread < 6; ++thread) threads[thread] = std::thread{work, thread};
    for (std::thread& thread : threads) thread.join();
    CHECK(wrong == 0);
  }
}

TEST_CASE("an event holds another stream, and one that was never recorded holds nothing") {
  const Device device = select_device("cpu");
  const Stream first{device};
  const Stream second{device};
  const Event event{device};
  CHECK(event.done());
  second.wait(event);

  const Kernel spin = test_kernel(device, "spin_then_store");
  const auto written = first.upload(std::vector{0});
  const Buffer<i32> copied{device, 1};
  const HeldStream held{first, spin, written};
  first.record(event);
  second.wait(event);
  second.copy(copied, written);
  CHECK_FALSE(event.done());
  held.finish();
  CHECK(second.download(copied)[0] == 7);
}

}  // namespace
}  // namespace tenon::testing
