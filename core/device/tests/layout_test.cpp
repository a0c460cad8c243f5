// The properties that define the algebra. layout.kernel.cpp also holds worked examples, which are
// checked as it compiles.
#include <algorithm>
#include <numeric>

#include "core/device/tests/test_kernels.hpp"
#include "core/support/text.hpp"

namespace tenon::testing {
namespace {

using Table = std::vector<i64>;

/// Three extents and three strides of a layout, then two and two of a tiler that divides it.
Table draw_layouts(Dice& dice) {
  const auto power = [&](i64 exponents) { return i64{1} << dice.below(exponents); };
  // The last extent need not be a power of two.
  const i64 factor = dice.one_of({1, 3, 5});
  Table n = {power(3),      power(4),       2 * power(2) * factor,
             dice.below(7), dice.below(40), dice.below(90)};
  if (dice.below(2) == 0) n[4] = n[0] * n[3];
  if (dice.below(2) == 0) n[5] = n[1] * n[4];
  for (;;) {
    const i64 low_stride = power(2);
    const i64 low_extent = power(3);
    const i64 high_stride = low_stride * low_extent * power(2);
    const i64 high_extent = power(3);
    if (n[0] * n[1] * n[2] % (high_stride * high_extent) != 0) continue;
    const Table low_first = {low_extent, high_extent, low_stride, high_stride};
    const Table high_first = {high_extent, low_extent, high_stride, low_stride};
    for (const i64 number : dice.below(2) == 0 ? low_first : high_first) n.push_back(number);
    return n;
  }
}

std::string list(const Table& numbers) {
  std::vector<std::string> parts;
  for (const i64 number : numbers) parts.push_back(std::to_string(number));
  return join(parts, ", ");
}

/// The offsets of a flat layout, with its first mode fastest.
Table tabulate(std::span<const i64> extents, std::span<const i64> strides) {
  Table table{0};
  for (std::size_t mode = 0; mode < extents.size(); ++mode) {
    const Table faster = std::exchange(table, {});
    for (i64 i = 0; i < extents[mode]; ++i) {
      for (const i64 offset : faster) table.push_back(offset + i * strides[mode]);
    }
  }
  return table;
}

Table look_up(const Table& table, Table indices) {
  for (i64& index : indices) index = table.at(index);
  return indices;
}

/// A copy of `tile` at each of `starts`.
Table repeat(const Table& tile, const Table& starts) {
  Table table;
  for (const i64 start : starts) {
    for (const i64 offset : tile) table.push_back(start + offset);
  }
  return table;
}

/// The first `count` starts at which copies of `tile` fit, each as early as it can.
Table pack(const Table& tile, std::size_t count) {
  std::vector<bool> taken(1 << 14);
  Table starts;
  for (i64 start = 0; starts.size() < count; ++start) {
    if (taken.at(start)) continue;
    starts.push_back(start);
    for (const i64 offset : tile) taken.at(start + offset) = true;
  }
  return starts;
}

void check_algebra(const Table& n, const Table& results) {
  INFO(list(n));
  auto next = results.begin();
  const auto next_table = [&] {
    const i64 size = *next++;
    const auto start = std::exchange(next, next + size);
    return Table(start, next);
  };
  const std::span numbers{n};
  const Table layout = tabulate(numbers.subspan(0, 3), numbers.subspan(3, 3));
  const Table tiler = tabulate(numbers.subspan(6, 2), numbers.subspan(8, 2));
  const Table starts = pack(tiler, layout.size() / tiler.size());
  const Table pattern = {0, 4, 1, 5, 2, 6, 3, 7};
  REQUIRE(next_table() == layout);
  REQUIRE(next_table() == tiler);
  REQUIRE_MESSAGE(next_table() == layout, "coalesce");
  REQUIRE_MESSAGE(next_table() == look_up(layout, tiler), "compose");
  REQUIRE_MESSAGE(next_table() == starts, "complement");
  REQUIRE_MESSAGE(next_table() == look_up(layout, repeat(tiler, starts)), "logical_divide");
  REQUIRE_MESSAGE(next_table() == repeat(tiler, look_up(pack(tiler, 8), pattern)),
                  "logical_product");
}

constexpr i64 result_words = 4096;

TEST_CASE("the algebra holds for run-time layouts") {
  const TestKernels kernels{"layout.kernel.cpp", {"run_time_algebra"}};
  const auto results = kernels.stream.allocate<i64>(result_words);
  Dice dice{1};
  for (int round = 0; round < 300; ++round) {
    const Table n = draw_layouts(dice);
    kernels.launch("run_time_algebra", {}, results, kernels.stream.upload(n));
    check_algebra(n, kernels.stream.download(results));
  }
}

TEST_CASE("the algebra holds for constant and mixed layouts") {
  Dice dice{2};
  std::vector<Table> cases;
  std::vector<std::string> names;
  for (int round = 0; round < 8; ++round) {
    cases.push_back(draw_layouts(dice));
    names.push_back(format("{}_algebra<{}>", round < 6 ? "constant" : "mixed", list(cases.back())));
  }
  const TestKernels kernels{"layout.kernel.cpp", names};
  const auto results = kernels.stream.allocate<i64>(result_words);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    kernels.launch(names[i], {}, results, kernels.stream.upload(cases[i]));
    check_algebra(cases[i], kernels.stream.download(results));
  }
}

TEST_CASE("a swizzle permutes, keeps its runs, and spreads a column over the banks") {
  const TestKernels kernels{"layout.kernel.cpp", {"swizzled"}};
  const auto results = kernels.stream.allocate<i64>(1025);
  kernels.launch("swizzled", {}, results);
  const Table table = kernels.stream.download(results.view(1, 1024));
  Table identity(1024);
  std::iota(identity.begin(), identity.end(), 0);
  CHECK(look_up(table, table) == identity);
  for (i64 column = 0; column < 64; ++column) {
    u32 runs = 0;
    for (i64 row = 0; row < 8; ++row) {
      const i64 offset = table[row * 64 + column];
      REQUIRE((offset / 64 == row && offset % 8 == column % 8));
      runs |= 1U << (offset % 64 / 8);
    }
    CHECK(runs == 0xFF);
  }
}

}  // namespace
}  // namespace tenon::testing
