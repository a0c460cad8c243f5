/// \file
/// Cases on printing.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <thread>
#include <unordered_set>

#include "conformance/cases/case.hpp"

namespace tenon::conformance {
namespace {

void expect_text(Trial& trial, const std::string& printed, const std::string& expected) {
  const auto quote = [](const std::string& text) {
    std::string quoted;
    for (const char letter : text.substr(0, 200))
      quoted += letter == '\n' ? "\\n" : std::string{letter};
    return quoted;
  };
  trial.require(printed == expected, R"("{}" was printed, expected "{}")", quote(printed),
                quote(expected));
}

std::string synchronize_and_take_prints(Trial& trial) {
  trial.stream.synchronize();
  return trial.take_prints();
}

/// Returns how many lines were dropped. Each other one must have arrived once, and whole.
u64 print_from_all(Trial& trial, i32 label, u32 blocks, i32 lines) {
  const u64 dropped_before = trial.device.dropped_prints();
  trial.launch("print_lines", {.grid = blocks, .block = 100}, label, lines);
  const std::string printed = synchronize_and_take_prints(trial);
  const u64 dropped = trial.device.dropped_prints() - dropped_before;

  std::unordered_set<std::string> missing;
  for (u32 thread = 0; thread < 100 * blocks; ++thread) {
    for (i32 line = 0; line < lines; ++line) {
      missing.insert(format("launch {} thread {} line {}", label, thread, line));
    }
  }
  std::vector<std::string_view> arrived = split(printed, '\n');
  trial.require(arrived.back().empty(), "the last line, \"{}\", is cut short", arrived.back());
  arrived.pop_back();
  for (const std::string_view line : arrived) {
    trial.require(missing.erase(std::string{line}) == 1, "\"{}\" is garbled, stale or repeated",
                  line.substr(0, 80));
  }
  trial.require(missing.size() == dropped, "{} lines are missing, and {} were counted as dropped",
                missing.size(), dropped);
  return dropped;
}

}  // namespace

TN_CASE(.name = "printf.values", .rule = "print-delivery", .source = "prints.cpp",
        .kernels = {"print_values"}) {
  const i32 narrow = -static_cast<i32>(1 + trial.random_below(INT32_MAX));
  const unsigned long long wide = 0xDEADBEEF00000000 + trial.random_below(UINT32_MAX);
  const auto after = trial.inout<u32>({0});
  trial.launch("print_values", {}, narrow, u64{wide}, 3.14159F, after);
  char expected[200];
  std::snprintf(expected, sizeof expected, "%d %llx %u|%8.3f|%s|%c|100%%\nplain %d %llu\n", narrow,
                wide, static_cast<u32>(narrow), 3.14159, "text", 'x', narrow, wide);
  expect_text(trial, synchronize_and_take_prints(trial), expected);
  trial.expect(after, [](size_t) { return "a store after the prints"; }, {1});
}

TN_CASE(.name = "printf.formats", .rule = "print-delivery", .tier = Tier::full,
        .source = "prints.cpp", .kernels = {"print_formats"}) {
  const f64 real = static_cast<f32>(1000 * trial.random_fraction());
  const long long wide = trial.random<i64>(1)[0];
  trial.launch("print_formats", {}, static_cast<f32>(real), i64{wide}, i8{-7});
  char expected[300];
  std::snprintf(expected, sizeof expected,
                "%F %A %e %G %%|-7 0xff %lld|ab    |%06.1f\ntrue 0.5 -2 448 -7 %lld\n", real, real,
                real, real, wide, real, wide);
  expect_text(trial, synchronize_and_take_prints(trial), expected);
}

TN_CASE(.name = "printf.every_thread", .rule = "print-delivery", .source = "prints.cpp",
        .kernels = {"print_lines"}) {
  const u64 dropped = print_from_all(trial, 1, 3, 2);
  trial.require(dropped == 0, "{} of 600 short lines were dropped", dropped);
}

TN_CASE(.name = "printf.order", .rule = "print-delivery", .source = "prints.cpp",
        .kernels = {"print_lines"}) {
  trial.launch("print_lines", {}, 1, 2);
  trial.launch("print_lines", {}, 2, 1);
  expect_text(trial, synchronize_and_take_prints(trial),
              "launch 1 thread 0 line 0\nlaunch 1 thread 0 line 1\nlaunch 2 thread 0 line 0\n");
  trial.circumstances = "by a launch that prints nothing";
  trial.launch("print_lines", {}, 3, 0);
  expect_text(trial, synchronize_and_take_prints(trial), "");
}

TN_CASE(.name = "printf.two_streams", .rule = "print-delivery", .source = "prints.cpp",
        .kernels = {"print_and_reject"}) {
  const Stream other{trial.device};
  for (i32 round = 0; round < 4; ++round) {
    const Stream& stream = round % 2 == 0 ? trial.stream : other;
    stream.launch(trial.kernel("print_and_reject"), {}, round);
    trial.expect_error("a launch that left a rejection in its stream's ring",
                       {TN_ERROR_INVALID_ARGUMENT}, [&] { stream.synchronize(); });
    expect_text(trial, trial.take_prints(), format("launch {}\n", round));
  }
}

TN_CASE(.name = "printf.live", .rule = "live-print", .needs = TN_CAN(LIVE_PRINT),
        .source = "prints.cpp", .kernels = {"print_and_wait"}) {
  // Where kernels reach the host's memory, this one runs until its line has arrived. Another thread
  // looks for the line, because a plugin may finish a launch before it returns.
  const auto released = trial.inout<u32>({0}, TN_MEMORY_PINNED);
  const u32* flag = trial.device.can(TN_CAN(MAPPED_MEMORY)) ? released.device_pointer() : nullptr;
  std::string printed;
  {
    const std::jthread watcher{[&] {
      const u64 polls = std::max<u64>(5, trial.limits.seconds / 12) * 1000;
      for (u64 poll = 0; poll < polls && printed.empty(); ++poll) {
        std::this_thread::sleep_for(std::chrono::milliseconds{1});
        printed = trial.take_prints();
      }
      std::atomic_ref{*released.host_pointer()}.store(1);
    }};
    trial.launch("print_and_wait", {}, flag);
  }
  trial.circumstances = "while the kernel ran";
  expect_text(trial, printed, "waiting\n");
}

TN_CASE(.name = "printf.before_trap", .rule = "live-print", .tier = Tier::full,
        .needs = TN_CAN(LIVE_PRINT), .source = "prints.cpp", .kernels = {"print_and_trap"}) {
  trial.expect_error("a kernel that trapped", {TN_ERROR_KERNEL_FAILED, TN_ERROR_DEVICE_LOST}, [&] {
    trial.launch("print_and_trap", {});
    trial.stream.synchronize();
  });
  expect_text(trial, trial.take_prints(), "last words\n");
}

TN_CASE(.name = "printf.assertion", .rule = "trap", .tier = Tier::full, .source = "prints.cpp",
        .kernels = {"assert_in_one_thread"}) {
  const auto run = [&](i32 failing_thread) {
    trial.launch("assert_in_one_thread", {.grid = 3, .block = 64}, failing_thread);
    trial.stream.synchronize();
  };
  run(-1);
  trial.expect_error("a false assertion", {TN_ERROR_KERNEL_FAILED, TN_ERROR_DEVICE_LOST},
                     [&] { run(150); });
  const std::string message = tn_last_error().message + trial.take_prints();
  // Without live printing, a device that is lost takes the message with it.
  const bool survives =
      trial.device.can(TN_CAN(LIVE_PRINT)) || tn_last_error().status == TN_ERROR_KERNEL_FAILED;
  trial.require(!survives || message.find("marker 150") != std::string::npos,
                "the assertion's message is missing from: {}", message);
}

TN_CASE(.name = "printf.overflow", .rule = "print-overflow", .tier = Tier::full,
        .source = "prints.cpp", .kernels = {"print_lines"}) {
  print_from_all(trial, 1, 100, 5);
  trial.circumstances = "after a flood";
  const u64 dropped = print_from_all(trial, 2, 1, 1);
  trial.require(dropped == 0, "{} of 100 short lines were dropped", dropped);
}

}  // namespace tenon::conformance
