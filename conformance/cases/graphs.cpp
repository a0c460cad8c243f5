/// \file
/// Cases on graphs, which a plugin's own slots and the core's fallback must pass alike.
#include "conformance/cases/case.hpp"
#include "conformance/cases/device/programs.hpp"

namespace tenon::conformance {

TN_CASE(.name = "graphs.replay", .rule = "graph-replay", .source = "streams.cpp",
        .kernels = {"advance"}) {
  const Stream& stream = trial.stream;
  const auto before = trial.random<u32>(6);
  const auto words = trial.inout(before);
  const auto word = [&](size_t index) { return words.view(index, 1); };
  stream.synchronize();  // Or the upload could land on whatever ran too early, and hide it.
  const Graph graph = stream.record_graph([&] {
    trial.launch("advance", {}, word(0), word(1), u32{3});
    stream.copy(word(0), word(1));
    stream.copy_rows(word(2), word(0), {2, 2, 2, 2});
    stream.fill(word(3), 7);
    stream.upload(word(4), std::vector<u32>{9});
    trial.launch("advance", {}, word(3), word(5), u32{1});
  });
  trial.circumstances = "before any replay";
  trial.expect(words, "word", before);

  u32 state = before[0];
  for (const int replays : {1, 3}) {
    trial.circumstances = format("after {} replays in a row", replays);
    stream.fill(words.view(1, 5), 0);
    for (int replay = 0; replay < replays; ++replay) {
      stream.replay(graph);
      state = churn(state, 3);
    }
    trial.expect(words, "word", {state, state, state, 7, 9, churn(7, 1)});
  }
}

TN_CASE(.name = "graphs.arguments", .rule = "graph-arguments", .source = "streams.cpp",
        .kernels = {"store"}) {
  constexpr i32 each = 100;
  const auto values = trial.random<u32>(3 * each);
  const auto out = trial.output<u32>(values.size());
  const auto record_from = [&](i32 first) {
    return trial.stream.record_graph([&] {
      for (i32 index = first; index < first + each; ++index) {
        trial.launch("store", {}, out, index, values[index]);
      }
    });
  };
  const Graph first = record_from(0);
  record_from(each);  // Neither this, its release nor a plain launch changes the others.
  const Graph second = record_from(each);
  for (i32 index = 2 * each; index < 3 * each; ++index) {
    trial.launch("store", {}, out, index, values[index]);
  }
  trial.stream.replay(second);
  trial.stream.replay(first);
  trial.expect(out, "launch", values);
}

TN_CASE(.name = "graphs.stream_order", .rule = "graph-order", .source = "streams.cpp",
        .kernels = {"advance", "advance_early"}) {
  constexpr u32 slow = 1'000'000;  // Whatever fails to wait overtakes these rounds.
  const u32 rounds = trial.scaled(slow);
  const auto seeds = trial.random<u32>(5);
  const auto words = trial.inout(seeds);
  const auto word = [&](size_t index) { return words.view(index, 1); };
  const Graph graph = trial.stream.record_graph([&] {
    const LaunchShape early{.starts_early = true};
    trial.launch("advance_early", early, word(1), word(2), rounds);
    trial.launch("advance_early", early, word(2), word(3), u32{0});
  });
  trial.stream.synchronize();

  u32 seed = seeds[0];
  const Stream other{trial.device};
  for (int attempt = 0; attempt < 4; ++attempt) {
    // The kernel in front grows until it outlasts the time for which a busy host loses its core.
    const u32 lead = trial.scaled(slow << attempt);
    const Stream& stream = attempt % 2 == 0 ? trial.stream : other;
    trial.circumstances = stream == trial.stream ? "on its own stream" : "on another stream";
    stream.launch(trial.kernel("advance"), {}, word(0), word(1), lead);
    stream.replay(graph);
    stream.copy(word(4), word(3));
    stream.copy(word(0), word(4));
    const u32 halfway = churn(seed, lead);
    seed = churn(halfway, rounds);
    trial.expect(stream.download(words), "word", {seed, halfway, seed, seed, seed});
  }
}

TN_CASE(.name = "graphs.prints", .rule = "graph-reports", .source = "prints.cpp",
        .kernels = {"print_and_reject"}) {
  const Graph graph = trial.stream.record_graph([&] { trial.launch("print_and_reject", {}, 5); });
  for (const Stream& stream : {trial.stream, Stream{trial.device}, trial.stream}) {
    stream.replay(graph);
    trial.expect_error("a replay that left a rejection in its stream's ring",
                       {TN_ERROR_INVALID_ARGUMENT}, [&] { stream.synchronize(); });
    const std::string printed = trial.take_prints();
    trial.require(printed == "launch 5\n", "a replay printed \"{}\"", printed);
  }
}

TN_CASE(.name = "graphs.trap", .rule = "graph-reports", .tier = Tier::full, .source = "launch.cpp",
        .kernels = {"trap_in_one_thread"}) {
  const Graph graph = trial.stream.record_graph([&] { trial.launch("trap_in_one_thread", {}, 0); });
  trial.stream.synchronize();
  const Stream other{trial.device};
  trial.expect_error("a replay that trapped", {TN_ERROR_KERNEL_FAILED, TN_ERROR_DEVICE_LOST}, [&] {
    other.replay(graph);
    other.synchronize();
  });
}

}  // namespace tenon::conformance
