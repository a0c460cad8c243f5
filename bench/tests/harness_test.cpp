#include <algorithm>
#include <string>

#include "bench/harness/bench.hpp"
#include "core/testing/testing.hpp"

namespace tenon::bench {
namespace {

/// Batches of one call, after the shortest warm-up.
constexpr Method brief{
    .clock = Clock::host, .samples = 4, .sample_seconds = 0, .warm_up_seconds = 0};

TEST_CASE("a summary is the median and the quartiles, which an outlier does not move") {
  const Timing timing = summarize({1000, 3, 1, 4, 2});
  CHECK(timing.seconds == 3);
  CHECK(timing.spread == doctest::Approx(2.0 / 3));
  CHECK(summarize({1, 2}).seconds == 1.5);
  CHECK(summarize({7}).spread == 0);
}

TEST_CASE("a case is checked, then warmed up, then timed in turns") {
  Bench bench{"test", select_device("cpu"), {}};
  std::string order;
  std::size_t next_call = 0;
  const auto side = [&](char letter) {
    return [&, letter](std::size_t call) {
      CHECK(call == next_call++);
      order += letter;
    };
  };
  bench.compare({.name = "case",
                 .check = [&] { order += '?'; },
                 .ours = side('a'),
                 .peers = {{"peer", side('b')}},
                 .method = brief});
  CHECK(order == "?aabbabbaabba");
  CHECK(bench.report().rows.at(0).peer == "peer");
}

TEST_CASE("a case with a wrong result or with no check is never timed") {
  Bench bench{"test", select_device("cpu"), {}};
  Comparison comparison{.name = "case", .ours = [](std::size_t) { FAIL("it was timed"); }};
  CHECK_FAILS(bench.compare(comparison), TN_ERROR_INTERNAL, "no check");
  comparison.check = [] { throw Error{TN_ERROR_INTERNAL, "wrong"}; };
  CHECK_FAILS(bench.compare(comparison), TN_ERROR_INTERNAL, "wrong");
  CHECK(bench.report().rows.empty());
}

TEST_CASE("filters are globs, any of which may match") {
  const Bench bench{"test", select_device("cpu"), {"bf16/*", "*x64"}};
  CHECK(bench.wants("bf16/4096"));
  CHECK(bench.wants("f32/64x64"));
  CHECK(!bench.wants("f32/64x640"));
}

TEST_CASE("the sets of buffers are together twice the largest cache") {
  const Bench bench{"test", select_device("cpu"), {}};
  const u64 cache_bytes = std::ranges::max(bench.device().info().cache_bytes);
  CHECK(bench.sets_past_cache(1000) * 1000 > 2 * cache_bytes);
  CHECK(bench.sets_past_cache(3 * cache_bytes + 1) == 1);
}

}  // namespace
}  // namespace tenon::bench
