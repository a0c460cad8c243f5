/// \file
/// Cases on much work in flight at once: deep queues, webs of events, and memory that is reused.
#include "conformance/cases/case.hpp"
#include "conformance/cases/device/programs.hpp"

namespace tenon::conformance {

TN_CASE(.name = "streams.deep_queue", .rule = "stream-order", .tier = Tier::full,
        .source = "streams.cpp", .kernels = {"advance"}) {
  // More than a driver's ring of commands holds, behind a kernel that keeps it from draining.
  const u32 slow = trial.scaled(3'000'000U);
  const u32 launches = trial.scaled(5000U);
  const u32 seed = trial.random<u32>(1)[0];
  const auto state = trial.inout<u32>({seed});
  trial.launch("advance", {}, state, state, slow);
  for (u32 launch = 0; launch < launches; ++launch)
    trial.launch("advance", {}, state, state, u32{1});
  trial.expect(state, [&](size_t) { return format("a chain of {} launches", launches); },
               {churn(seed, slow + launches)});
}

TN_CASE(.name = "events.web", .rule = "event-wait", .tier = Tier::full, .source = "streams.cpp",
        .kernels = {"advance"}) {
  // Each step takes an earlier one's result, on any stream, and waits for that step alone.
  constexpr size_t steps = 300;
  const u32 slow = trial.scaled(100'000U);
  auto expected = trial.random<u32>(steps);
  const auto states = trial.inout(expected);
  const Stream streams[] = {trial.stream, Stream{trial.device}, Stream{trial.device},
                            Stream{trial.device}};
  std::vector<Event> done{Event{trial.device}};
  trial.stream.record(done[0]);
  for (size_t step = 1; step < steps; ++step) {
    const size_t earlier = step - 1 - trial.random_below(step < 4 ? step : 4);
    const Stream& stream = streams[trial.random_below(std::size(streams))];
    const u32 rounds = step % 8 == 1 ? slow : step % 3;
    stream.wait(done[earlier]);
    if (rounds == 0) {
      stream.copy(states.view(step, 1), states.view(earlier, 1));
    } else {
      stream.launch(trial.kernel("advance"), {}, states.view(earlier, 1), states.view(step, 1),
                    rounds);
    }
    stream.record(done.emplace_back(trial.device));
    expected[step] = churn(expected[earlier], rounds);
  }
  for (const Event& event : done) trial.stream.wait(event);
  trial.expect(states, "step", expected);
}

TN_CASE(.name = "streams.memory_reuse", .rule = "allocation", .tier = Tier::full,
        .source = "streams.cpp", .kernels = {"advance"}) {
  // Scratch is released while its kernel is queued, and the next of its size goes to another
  // stream.
  const u32 slow = trial.scaled(200'000U);
  const auto seeds = trial.random<u32>(12);
  const auto results = trial.output<u32>(seeds.size());
  const Stream other{trial.device};
  trial.stream.synchronize();
  for (size_t round = 0; round < seeds.size(); ++round) {
    const Stream& stream = round % 2 == 0 ? trial.stream : other;
    const Buffer<u32> scratch{trial.device, 2};
    stream.fill(scratch, seeds[round]);
    stream.launch(trial.kernel("advance"), {}, scratch, scratch.view(1, 1), slow);
    stream.copy(results.view(round, 1), scratch.view(1, 1));
    if (round % 5 == 4) trial.device.trim();
  }
  other.synchronize();
  trial.expect_each(results, "round", [&](size_t round) { return churn(seeds[round], slow); });
}

}  // namespace tenon::conformance
