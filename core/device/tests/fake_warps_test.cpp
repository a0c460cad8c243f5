#include "core/device/tests/fake_warps.hpp"

#include <initializer_list>

#include <doctest/doctest.h>

// On the host, shared memory is an ordinary static.
#include <tenon/device/annotations.hpp>
#undef TN_SHARED
#define TN_SHARED static

#include "core/device/tests/collectives.kernel.hpp"

namespace tenon::testing {
namespace {

Findings findings[target::max_block_threads];

void kernel() {
  Findings& own = findings[linear_thread_idx()];
  check_warp_operations(own);
  check_block_operations(own);
}

void check_block(tn_dim3 shape, Schedule schedule) {
  for (Findings& each : findings) each = {};
  run_fake_block(shape, schedule, kernel);
  const u32 threads = shape.x * shape.y * shape.z;
  for (u32 thread = 0; thread < threads; ++thread) {
    CAPTURE(threads);
    CAPTURE(thread);
    REQUIRE(findings[thread].checks > 0);
    REQUIRE(findings[thread].first_failed_line == 0);
  }
}

TEST_CASE("warp and block operations hold in whole and partial warps") {
  constexpr u32 lanes = warp_size;
  constexpr u32 most = target::max_block_threads;
  for (const Schedule schedule : {Schedule::ascending, Schedule::descending}) {
    for (const u32 threads : {1U, 3U, lanes - 1, lanes, lanes + 1, 3 * lanes - 2, most - 1, most}) {
      check_block({threads, 1, 1}, schedule);
    }
    check_block({7, 5, 3}, schedule);
  }
}

}  // namespace
}  // namespace tenon::testing
