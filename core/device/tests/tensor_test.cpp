#include <numeric>

#include "core/device/tests/test_kernels.hpp"

namespace tenon::testing {
namespace {

const TestKernels& kernels() {
  static const TestKernels loaded{
      "tensor.kernel.cpp",
      {"label", "label_nested", "reach_back", "transpose<i16, true>", "transpose<i32, true>",
       "transpose<i16, false>", "pipeline", "convert", "window", "copy_rows"}};
  return loaded;
}

/// 1, 2, 3 and so on.
template <typename T>
std::vector<T> counting(i64 count) {
  std::vector<T> numbers(count);
  std::iota(numbers.begin(), numbers.end(), T{1});
  return numbers;
}

constexpr i32 guard = 64;

TEST_CASE("tiles and threads reach each element once, and nothing past an edge") {
  const Stream& stream = kernels().stream;
  for (const auto& [rows, columns] : {std::pair{12, 40}, {13, 47}, {1, 1}, {5, 21}}) {
    std::vector<i32> expected(rows * columns + guard, 7);
    const auto out = stream.upload(expected);
    // The grid has a row and a column of tiles that lie wholly outside.
    const i32 across = ceil_div(columns, 20) + 1;
    kernels().launch("label", {.grid = {across, ceil_div(rows, 6) + 1}, .block = 32}, out, rows,
                     columns);
    for (i32 at = 0; at < rows * columns; ++at) {
      const i32 row = at / columns;
      const i32 column = at % columns;
      const i32 thread = row % 6 % 4 + column % 20 % 8 * 4;
      const i32 place = row % 6 / 4 + column % 20 / 8 * 2;
      expected[at] += (row / 6 * across + column / 20) * 10'000 + thread * 100 + place;
    }
    CHECK(stream.download(out) == expected);
  }
}

TEST_CASE("a negative coordinate is past an edge too") {
  const auto data = kernels().stream.upload(std::vector<i32>(8, 7));
  kernels().launch("reach_back", {}, data, 2);
  CHECK(kernels().stream.download(data) == std::vector<i32>{-4, 7, 7, 7, 7, 7, 7, 7});
}

TEST_CASE("nested layouts distribute over nested threads") {
  const auto out = kernels().stream.allocate<i32>(64);
  kernels().launch("label_nested", {.block = 16}, out);
  std::vector<i32> expected(64);
  for (i32 row = 0; row < 8; ++row) {
    for (i32 column = 0; column < 8; ++column) {
      const i32 offset = (row / 2 * 2 + column / 4) * 8 + row % 2 * 4 + column % 4;
      const i32 thread = (row % 4 / 2 * 2 + column % 4 / 2) * 4 + row % 2 + column % 2 * 2;
      expected[offset] = thread * 100 + row / 4 * 10 + column / 4;
    }
  }
  CHECK(kernels().stream.download(out) == expected);
}

template <typename T>
void check_transposes(const std::string& kernel) {
  const Stream& stream = kernels().stream;
  Dice dice{3};
  for (int round = 0; round < 40; ++round) {
    const auto rows = static_cast<i32>(1 + dice.below(40));
    const auto columns = static_cast<i32>(1 + dice.below(70));
    const i32 pitch = round % 2 == 0 ? 72 : columns;
    const i64 skew = dice.one_of({0, 0, 1, 3});
    INFO(kernel, ": ", rows, " x ", columns, ", pitch ", pitch, ", skew ", skew);
    const std::vector<T> in = counting<T>(skew + rows * pitch + guard);
    std::vector<T> expected(rows * columns + guard, -1);
    const auto out = stream.upload(expected);
    const auto sum = stream.upload(std::vector{0});
    kernels().launch(kernel, {.grid = {ceil_div(columns, 32), ceil_div(rows, 16)}, .block = 32},
                     out, sum, stream.upload(in).view(skew, rows * pitch), rows, columns, pitch);
    i32 expected_sum = 0;
    for (i32 at = 0; at < rows * columns; ++at) {
      expected[at] = in[skew + at % rows * pitch + at / rows];
      expected_sum += expected[at];
    }
    REQUIRE(stream.download(out) == expected);
    REQUIRE(stream.download(sum)[0] == expected_sum);
  }
}

TEST_CASE("cooperative copies are right on ragged, misaligned vectors, and fill with zeros") {
  check_transposes<i16>("transpose<i16, false>");
  check_transposes<i16>("transpose<i16, true>");
  check_transposes<i32>("transpose<i32, true>");
}

TEST_CASE("a group of asynchronous copies is complete once it is waited for") {
  const Stream& stream = kernels().stream;
  constexpr i32 rows = 50;
  const auto out = stream.allocate<i32>(32);
  kernels().launch("pipeline", {.block = 32}, out, stream.upload(counting<i32>(rows * 128)), rows);
  const std::vector<i32> sums = stream.download(out);
  for (i32 thread = 0; thread < 32; ++thread) {
    CHECK(sums[thread] == 128 * rows * (rows - 1) / 2 + rows * (128 - thread));
  }
}

TEST_CASE("a copy converts, and writes only the lanes inside") {
  const Stream& stream = kernels().stream;
  for (const auto& [rows, columns] : {std::pair{16, 4}, {11, 3}, {2, 1}}) {
    std::vector<f32> expected = counting<f32>(rows * columns);
    expected.resize(expected.size() + guard, -1);
    const auto out = stream.upload(std::vector<f32>(expected.size(), -1));
    kernels().launch("convert", {.grid = {2, 2}}, out, stream.upload(counting<i16>(128)), rows,
                     columns);
    CHECK(stream.download(out) == expected);
  }
}

TEST_CASE("a slice of a run-time tile remembers both edges") {
  const Stream& stream = kernels().stream;
  const auto out = stream.allocate<i32>(9);
  kernels().launch("window", {}, out, stream.upload(counting<i32>(64)), 5, 5, 3, 3);
  CHECK(stream.download(out) == std::vector{19, 20, -1, 24, 25, -1, -1, -1, -1});
}

TEST_CASE("a copy goes by coordinates, whatever the strides") {
  const Stream& stream = kernels().stream;
  const auto out = stream.allocate<i32>(6);
  kernels().launch("copy_rows", {}, out, 2, stream.upload(counting<i32>(6)), 2);
  CHECK(stream.download(out) == std::vector{1, 3, 5, 2, 4, 6});
}

}  // namespace
}  // namespace tenon::testing
