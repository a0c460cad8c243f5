#include <algorithm>
#include <atomic>
#include <cfenv>
#include <cstdlib>
#include <numeric>
#include <thread>

#include <tenon/tenon.hpp>

#include "core/platform/process.hpp"
#include "core/testing/testing.hpp"

extern "C" const tn_source_files cpu_test_kernels;

namespace tenon::cpu {
namespace {

struct Fixture {
  /// Holds `held` until `release`.
  void hold(const Stream& held) const {
    *flag.host_pointer() = 0;
    held.launch(module.kernel("wait_for_host"), {}, flag);
  }
  void release() const { std::atomic_ref{*flag.host_pointer()} = 1; }

  Device device = select_device("cpu");
  Stream stream{device};
  Module module{device, Source::embedded(cpu_test_kernels, "device.kernel.cpp")};
  Buffer<u32> flag{device, 1, TN_MEMORY_PINNED};
};

/// Runs one of the cases below that are skipped by default, in a process of its own.
platform::Outcome run_child(const std::string& name, std::vector<std::string> environment) {
  return platform::run({.arguments = {platform::this_binary_path(), "--no-skip", "-tc=" + name},
                        .environment = std::move(environment)},
                       {.seconds = 120});
}

TEST_CASE_FIXTURE(Fixture,
                  "streams run on their own, and wait for the work that an event stood for") {
  const Stream waiting{device};
  const Stream free{device};
  const auto value = free.upload(std::vector<i32>{1});
  const Event start = Event::timed(device);
  const Event held = Event::timed(device);
  const Event filled{device};
  stream.record(start);
  start.synchronize();
  hold(stream);
  stream.record(held);
  waiting.wait(held);
  waiting.fill(value, 2);
  waiting.record(filled);
  std::this_thread::sleep_for(std::chrono::milliseconds{20});

  CHECK(free.download(value) == std::vector<i32>{1});
  CHECK(!held.done());
  CHECK(!filled.done());
  release();
  CHECK(waiting.download(value) == std::vector<i32>{2});
  CHECK(held.seconds_since(start) >= 0.02);
}

TEST_CASE_FIXTURE(Fixture, "a block may wait for an earlier one") {
  const auto counts = stream.upload(std::vector<u32>(500));
  stream.launch(module.kernel("chain"), {.grid = counts.size()}, counts);
  CHECK(stream.download(counts).back() == counts.size());
}

TEST_CASE_FIXTURE(Fixture, "kernels round to nearest, whatever the application has set") {
  const Kernel divide = module.kernel("divide");
  std::fesetround(FE_DOWNWARD);
  const Stream inheriting{device};
  std::fesetround(FE_TONEAREST);
  const auto values = inheriting.upload(std::vector<f32>{1, 3});
  inheriting.launch(divide, {}, values);
  CHECK(inheriting.download(values)[0] == 0x1.555556p-2F);
}

TEST_CASE_FIXTURE(Fixture,
                  "transfers that are shared among threads reach every byte and no other") {
  constexpr std::size_t count = 700'001;
  std::vector<u16> expected(2 * count);
  std::iota(expected.begin(), expected.end(), 0);
  const auto buffer = stream.upload(expected);

  stream.fill(buffer.view(1, count - 2), 0xabcd);
  std::fill_n(expected.begin() + 1, count - 2, 0xabcd);
  CHECK(stream.download(buffer) == expected);

  stream.copy_rows(buffer.view(3, count - 3), buffer.view(count, count),
                   {.bytes = 1000, .count = 1001, .to_pitch = 1002, .from_pitch = 1300});
  for (std::size_t row = 0; row < 1001; ++row) {
    std::copy_n(&expected[count + row * 650], 500, &expected[3 + row * 501]);
  }
  CHECK(stream.download(buffer) == expected);

  stream.copy(buffer.view(count + 1, count - 2), buffer.view(0, count - 2));
  std::copy_n(expected.begin(), count - 2, expected.begin() + count + 1);
  CHECK(stream.download(buffer) == expected);
}

TEST_CASE_FIXTURE(Fixture, "memory is refused before the system would overcommit") {
  // None of these is touched, so the system itself would grant them all.
  const u64 eighth = device.info().memory_bytes / 8;
  std::vector<Buffer<>> held;
  const auto exhaust = [&] {
    while (held.size() < 9) held.emplace_back(device, eighth);
  };
  CHECK_FAILS(exhaust(), TN_ERROR_OUT_OF_MEMORY, "are available");
  held.clear();
  CHECK(stream.download(stream.upload(std::vector<i32>(1 << 20, 7))).back() == 7);
}

TEST_CASE_FIXTURE(Fixture, "the application's memory is used in place, if it is memory") {
  std::vector<u8> bytes(5, 1);
  stream.fill(Buffer<u8>::wrap(device, bytes.data() + 1, 3), 9);
  stream.synchronize();
  CHECK(bytes == std::vector<u8>{1, 9, 9, 9, 1});
  CHECK_FAILS(Buffer<u8>::wrap(device, reinterpret_cast<u8*>(64), 8), TN_ERROR_INVALID_ARGUMENT,
              "not this process's memory");
}

TEST_CASE_FIXTURE(Fixture, "child: exit" * doctest::skip()) {
  hold(stream);
  std::exit(42);
}

TEST_CASE("a process can exit while a kernel runs") {
  CHECK(run_child("child: exit", {}).exit.code == 42);
}

TEST_CASE("child: describe" * doctest::skip()) {
  for (const Device& device : list_devices()) {
    if (device.info().kind != TN_DEVICE_CPU) continue;
    MESSAGE(device.info().compute_units << " threads; " << std::string{device.info().unavailable});
  }
}

// Registered for a lower level than the processor's, too.
TEST_CASE_FIXTURE(Fixture, "the device claims a matrix unit only if its level has one") {
  CHECK(((device.info().capabilities & TN_CAN(MATRIX)) != 0) == (device.target().atom_count > 0));
}

TEST_CASE("the environment sets the thread count, and a bad setting is explained") {
  const std::pair<const char*, const char*> cases[] = {
      {"TENON_CPU_THREADS=13", "13 threads"},
      {"TENON_CPU_THREADS=0", "set TENON_CPU_THREADS to a number from 1 to 4096, not '0'"},
      {"TENON_CPU_THREADS=2x", "not '2x'"},
      {"TENON_CPU_ARCH=sparc", "TENON_CPU_ARCH: no CPU target is named 'sparc'"},
  };
  for (const auto& [setting, expected] : cases) {
    const std::string output = run_child("child: describe", {setting}).output;
    INFO(output);
    CHECK(output.find(expected) != std::string::npos);
  }
}

}  // namespace
}  // namespace tenon::cpu
