/// \file
/// Cases on the operations across a warp and across a block, which rest on several intrinsics.
#include <algorithm>
#include <numeric>

#include "conformance/cases/case.hpp"

namespace tenon::conformance {
namespace {

constexpr const char* collective_names[] = {
    "sum",   "min",         "max",       "inclusive_scan", "exclusive_scan",
    "count", "any and all", "broadcast", "shuffle_up",     "shuffle_down"};

/// What each of those gives to one member of a group.
std::vector<i64> collective_results(std::span<const i64> group, size_t member) {
  const i64 before = std::reduce(group.data(), group.data() + member);
  const bool any = std::ranges::any_of(group, [](i64 value) { return value % 32 == 0; });
  const bool all = std::ranges::all_of(group, [](i64 value) { return value % 32 != 1; });
  return {std::reduce(group.begin(), group.end()),
          std::ranges::min(group),
          std::ranges::max(group),
          before + group[member],
          before + 7,
          std::ranges::count_if(group, [](i64 value) { return value > 0; }),
          (any ? 1 : 0) + (all ? 2 : 0),
          group[0],
          group[member >= 3 ? member - 3 : member],
          group[member + 2 < group.size() ? member + 2 : member]};
}

/// The kernel applies the first `width` operations, in groups of `group_size` threads of a block.
void expect_collectives(Trial& trial, const char* kernel, size_t width, size_t group_size) {
  const u32 most = trial.kernel(kernel).resources().max_block_threads;
  const u32 warp = trial.info.warp_size;
  for (const Dim3& block : {Dim3{warp}, Dim3{warp, 3}, Dim3{warp, 5}, Dim3{warp, 7}, Dim3{7, 5, 3},
                            Dim3{16, std::min(most / 16, 64U)}}) {
    const size_t threads = volume(block);
    if (threads > most) continue;
    trial.circumstances = format("with blocks of {}", describe(block));
    auto values = trial.random<i64>(2 * threads);
    for (i64& value : values) value >>= 12;
    std::vector<i64> expected;
    for (size_t place = 0; place < values.size(); ++place) {
      const size_t member = place % threads % group_size;
      const size_t members = std::min(group_size, threads - (place % threads - member));
      const std::vector<i64> results =
          collective_results({&values[place - member], members}, member);
      expected.insert(expected.end(), results.data(), results.data() + width);
    }
    const auto results = trial.output<i64>(expected.size());
    trial.launch(kernel, {.grid = 2, .block = block}, trial.input(values), results);
    const auto label = [&](size_t index) {
      return format("{} in thread {}", collective_names[index % width], index / width % threads);
    };
    trial.expect(results, label, expected);
  }
}

}  // namespace

TN_CASE(.name = "warp.collectives", .rule = "collectives", .tier = Tier::full,
        .source = "collectives.cpp", .kernels = {"across_warp"}) {
  expect_collectives(trial, "across_warp", 10, trial.info.warp_size);
}

TN_CASE(.name = "barrier.collectives", .rule = "collectives", .tier = Tier::full,
        .source = "collectives.cpp", .kernels = {"across_block"}) {
  expect_collectives(trial, "across_block", 8, trial.info.max_block_threads);
}

}  // namespace tenon::conformance
