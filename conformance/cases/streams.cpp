/// \file
/// Cases on ordering. Each queues work behind a kernel that writes late, and then looks at data:
/// none passes or fails by the clock, apart from the case on the clock itself.
#include <chrono>
#include <thread>

#include "conformance/cases/case.hpp"
#include "conformance/cases/device/programs.hpp"

namespace tenon::conformance {
namespace {

/// A few milliseconds on any hardware: far longer than the host takes to queue what follows.
constexpr u32 slow_rounds = 1'000'000;
/// The host can lose its core for that long, and so miss a fault once.
constexpr int attempts = 3;

/// A value that a kernel writes late, with buffers that are ready on every stream.
struct Late {
  Late(Trial& owner, u32 full_rounds)
      : trial{owner},
        rounds{trial.scaled(full_rounds)},
        seed{trial.random<u32>(1)[0]},
        expected{churn(seed, rounds)},
        from{trial.input<u32>({seed})},
        value{trial.output<u32>(1)},
        seen{trial.output<u32>(1)},
        pinned{trial.output<u32>(1, TN_MEMORY_PINNED)} {
    trial.stream.synchronize();
  }

  void write_on(const Stream& stream) const {
    stream.launch(trial.kernel("advance"), {}, from, value, rounds);
  }
  /// Writes it, and then sends it to where `expect_on_host` looks.
  void deliver_on(const Stream& stream) const {
    write_on(stream);
    stream.copy(pinned, value);
  }
  void read_by_kernel_on(const Stream& stream) const {
    stream.launch(trial.kernel("advance"), {}, value, seen, u32{0});
  }

  void expect_on_host(const char* when) const {
    trial.expect<u32>({*pinned.host_pointer()}, [&](size_t) { return when; }, {expected});
  }
  void expect_seen_on(const Stream& stream, const char* reader) const {
    trial.expect<u32>(stream.download(seen), [&](size_t) { return reader; }, {expected});
  }

  Trial& trial;
  u32 rounds, seed, expected;
  Buffer<u32> from, value, seen, pinned;
};

/// Adds a case that runs `body` on a fresh late value for each attempt, each `growth` times later
/// than the one before. Growth is for a fault that shows only if misplaced work gets to run in
/// time, which takes longer on a busy host.
void add(Suite& suite, CaseInfo info, void (*body)(Trial&, const Late&), u32 growth = 1) {
  info.source = "streams.cpp";
  info.kernels = {"advance", "advance_early", "store"};
  suite.add(std::move(info), [body, growth](Trial& trial) {
    u32 rounds = slow_rounds;
    for (int attempt = 0; attempt < attempts; ++attempt, rounds *= growth) {
      body(trial, Late{trial, rounds});
    }
  });
}

void kernel_follows_kernel(Trial& trial, const Late& late) {
  late.write_on(trial.stream);
  late.read_by_kernel_on(trial.stream);
  late.expect_seen_on(trial.stream, "a kernel after a slow kernel");
}

void transfers_follow_kernel(Trial& trial, const Late& late) {
  const auto copies = trial.output<u32>(3);
  late.write_on(trial.stream);
  trial.stream.copy_rows(copies, late.value.view(0, 1), {2, 2, 2, 2});
  trial.stream.copy(copies.view(1, 1), late.value);
  trial.launch("store", {}, late.value, 0, ~late.expected);  // A copy that is late reads this.
  late.write_on(trial.stream);
  trial.stream.fill(late.value, 5);
  trial.stream.synchronize();
  trial.stream.copy(copies.view(2, 1), late.value);
  constexpr const char* names[] = {"a strided copy", "a copy", "a fill"};
  trial.expect(copies, [&](size_t index) { return format("{} after a slow kernel", names[index]); },
               {late.expected, late.expected, 5});
}

void kernel_follows_transfers(Trial& trial, const Late& late) {
  constexpr size_t count = 250'000;
  const auto large = trial.output<u32>(count);
  const auto other = trial.output<u32>(8);
  const auto values = trial.random<u32>(count);
  late.write_on(trial.stream);
  trial.stream.upload(large, values);
  trial.stream.fill(other, 0);
  trial.launch("advance", {.block = 8}, large.view(count - 8, 8), other, u32{0});
  trial.expect<u32>(other, "a kernel after an upload and a fill, in element",
                    {values.end() - 8, values.end()});
}

void arguments_are_captured(Trial& trial, const Late& late) {
  const auto values = trial.random<u32>(300);
  const auto out = trial.output<u32>(300);
  late.write_on(trial.stream);
  for (i32 index = 0; index < 300; ++index) trial.launch("store", {}, out, index, values[index]);
  trial.expect(out, "queued launch", values);
}

void stream_synchronize_waits(Trial& trial, const Late& late) {
  late.deliver_on(trial.stream);
  trial.stream.synchronize();
  late.expect_on_host("reading after the stream was synchronised");
}

void every_stream_runs(Trial& trial, const Late& late) {
  const auto out = trial.output<u32>(16);
  trial.stream.synchronize();
  std::vector<Stream> streams;
  for (i32 index = 0; index < 16; ++index) {
    streams.emplace_back(trial.device)
        .launch(trial.kernel("store"), {}, out, index, late.seed + index);
  }
  late.deliver_on(streams.back());
  streams.resize(8);  // Releasing a stream cancels nothing.
  trial.device.synchronize();
  late.expect_on_host("reading after the device was synchronised");
  trial.expect_each(out, "stream", [&](size_t index) { return late.seed + index; });
}

void event_synchronize_waits(Trial& trial, const Late& late) {
  const Event event{trial.device};
  late.deliver_on(trial.stream);
  trial.stream.record(event);
  event.synchronize();
  late.expect_on_host("reading after the event was synchronised");
  trial.require(event.done(), "an event was not done after it was synchronised");
}

void event_query_is_truthful(Trial& trial, const Late& late) {
  const Event event{trial.device};
  late.deliver_on(trial.stream);
  trial.stream.record(event);
  while (!event.done()) std::this_thread::sleep_for(std::chrono::microseconds{100});
  late.expect_on_host("reading once the event said that it was done");
}

void stream_waits_for_event(Trial& trial, const Late& late) {
  const Stream other{trial.device};
  const Event event{trial.device};
  late.write_on(trial.stream);
  trial.stream.record(event);
  other.wait(event);
  late.read_by_kernel_on(other);
  late.expect_seen_on(other, "a kernel that waited for another stream's event");
}

void event_stands_for_its_latest_record(Trial& trial, const Late& late) {
  const Stream other{trial.device};
  const Stream idle{trial.device};
  {
    const Event event{trial.device};
    trial.stream.record(event);
    event.synchronize();
    late.write_on(trial.stream);
    trial.stream.record(event);
    other.wait(event);
    idle.record(event);  // Neither this nor the release changes what `other` waits for.
  }
  other.copy(late.seen, late.value);
  late.expect_seen_on(other, "a copy that waited for an event's second record");
}

void events_measure_time(Trial& trial, const Late& late) {
  const Event start = Event::timed(trial.device);
  const Event end = Event::timed(trial.device);
  const auto before = std::chrono::steady_clock::now();
  trial.stream.record(start);
  late.write_on(trial.stream);
  trial.stream.record(end);
  const double seconds = end.seconds_since(start);
  const std::chrono::duration<double> on_host = std::chrono::steady_clock::now() - before;
  // No chip finishes ten dependent rounds in a nanosecond.
  const double least = late.rounds * 1e-10;
  const double most = on_host.count() * 1.1 + 1e-3;
  trial.require(seconds >= least && seconds <= most, "a kernel took {:g} s, expected {:g} to {:g}",
                seconds, least, most);
}

void native_stream_is_the_same(Trial& trial, const Late& late) {
  {
    const Stream wrapped = Stream::wrap(trial.device, trial.stream.native());
    late.write_on(trial.stream);
    late.read_by_kernel_on(wrapped);
    late.expect_seen_on(wrapped, "a kernel on the same stream, exported and wrapped");
  }
  trial.device.synchronize();
  trial.circumstances = "once the wrapper was released";
  stream_synchronize_waits(trial, late);
  trial.circumstances.clear();
}

void native_event_is_the_same(Trial& trial, const Late& late) {
  const Event event{trial.device};
  late.deliver_on(trial.stream);
  trial.stream.record(event);
  Event::wrap(trial.device, event.native()).synchronize();
  late.expect_on_host("reading after the same event, exported and wrapped, was synchronised");
  trial.require(event.done(), "an event was not done once its wrapper was released");
}

}  // namespace

TN_CASES() {
  add(suite, {.name = "streams.early_start", .rule = "early-start"},
      [](Trial& trial, const Late& late) {
        const LaunchShape early{.starts_early = true};
        trial.launch("advance_early", early, late.from, late.value, late.rounds);
        trial.launch("advance_early", early, late.value, late.seen, u32{0});
        late.expect_seen_on(trial.stream, "a kernel that started early");
      });

  add(suite, {"streams.synchronize", "synchronize"}, stream_synchronize_waits);
  add(suite, {"streams.kernel_after_kernel", "stream-order"}, kernel_follows_kernel);
  add(suite, {"streams.transfers_after_kernel", "stream-order"}, transfers_follow_kernel, 4);
  add(suite, {"streams.kernel_after_transfers", "stream-order"}, kernel_follows_transfers);
  add(suite, {"streams.arguments_captured", "arguments-captured"}, arguments_are_captured);
  add(suite, {"streams.many", "synchronize"}, every_stream_runs);
  add(suite, {"streams.native", "native-handles", Tier::gate, TN_CAN(NATIVE_HANDLES)},
      native_stream_is_the_same);
  add(suite, {"events.synchronize", "event-completion"}, event_synchronize_waits);
  add(suite, {"events.query", "event-completion"}, event_query_is_truthful);
  add(suite, {"events.wait", "event-wait"}, stream_waits_for_event, 4);
  add(suite, {"events.record_again", "event-wait"}, event_stands_for_its_latest_record, 4);
  add(suite, {"events.timing", "event-timing", Tier::gate, TN_CAN(EVENT_TIMING)},
      events_measure_time);
  add(suite, {"events.native", "native-handles", Tier::gate, TN_CAN(NATIVE_HANDLES)},
      native_event_is_the_same);
}

TN_CASE(.name = "streams.threads", .rule = "any-thread", .tier = Tier::full,
        .source = "streams.cpp", .kernels = {"store"}) {
  // New threads share one kernel. Each uses the common stream, and streams and events of its own.
  constexpr i32 threads = 6;
  constexpr i32 each = 400;
  const auto values = trial.random<u32>(threads * each);
  const auto out = trial.output<u32>(values.size());
  trial.stream.synchronize();
  const auto work = [&](i32 first) {
    const Stream own{trial.device};
    for (i32 index = first; index < first + each; ++index) {
      const Stream& stream = index % 2 == 0 ? own : trial.stream;
      const Buffer<u32> scratch{trial.device, 1};
      stream.launch(trial.kernel("store"), {}, scratch, 0, values[index]);
      const Event event{trial.device};
      stream.record(event);
      own.wait(event);
      own.copy(out.view(index, 1), scratch);
      if (index % 50 == 0) stream.synchronize();
    }
    own.synchronize();
  };
  std::vector<std::string> errors(threads);
  std::vector<std::thread> running;
  running.reserve(threads);
  for (i32 thread = 0; thread < threads; ++thread) {
    running.emplace_back([&, thread] {
      if (to_status(tn_fail, [&] { work(thread * each); }) != TN_OK) {
        errors[thread] = tn_last_error().message;
      }
    });
  }
  for (std::thread& thread : running) thread.join();
  for (const std::string& error : errors)
    trial.require(error.empty(), "a thread failed: {}", error);
  trial.expect(out, "launch", values);
}

}  // namespace tenon::conformance
