#include "driver/thread_pool.hpp"

#include <algorithm>
#include <thread>
#include <vector>

#include "core/testing/testing.hpp"

namespace tenon::cpu {
namespace {

bool covers_once(ThreadPool& pool, std::uint64_t total) {
  std::vector<std::atomic<int>> visits(total);
  pool.for_ranges(total, [&](std::uint64_t first, std::uint64_t count) {
    for (std::uint64_t i = first; i < first + count; ++i) ++visits.at(i);
    return true;
  });
  return std::ranges::all_of(visits, [](const std::atomic<int>& count) { return count == 1; });
}

TEST_CASE("ranges cover the work exactly once, whoever else uses the pool") {
  for (const unsigned threads : {1, 2, 5}) {
    ThreadPool pool{threads};
    std::atomic<int> wrong = 0;
    const auto use = [&] {
      for (std::uint64_t total = 1; total < 3000; total += total / 16 + 1) {
        if (!covers_once(pool, total)) ++wrong;
      }
    };
    std::thread other{use};
    use();
    other.join();
    CHECK(wrong == 0);
  }
}

TEST_CASE("every thread takes part, also after it has gone to sleep") {
  ThreadPool pool{4};
  for (int round = 0; round < 3; ++round) {
    Timeline arrived;
    pool.for_ranges(4, [&](std::uint64_t /*first*/, std::uint64_t count) {
      arrived.advance(count);
      arrived.wait_for(4);
      return true;
    });
    CHECK(arrived.now() == 4);
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  }
}

TEST_CASE("a failed range ends the work, even of the largest grid") {
  ThreadPool pool{3};
  std::atomic<int> calls = 0;
  pool.for_ranges(INT64_MAX, [&](std::uint64_t /*first*/, std::uint64_t /*count*/) {
    ++calls;
    return false;
  });
  CHECK(calls >= 1);
  CHECK(calls <= 3);
  CHECK(covers_once(pool, 100));
}

}  // namespace
}  // namespace tenon::cpu
