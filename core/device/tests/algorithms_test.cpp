#include <algorithm>
#include <array>

#include "core/device/tests/algorithms.kernel.hpp"
#include "core/device/tests/test_kernels.hpp"
#include "core/support/narrow_float.hpp"
#include "core/support/text.hpp"

namespace tenon::testing {
namespace {

const TestKernels& kernels() {
  static const TestKernels loaded{
      "algorithms.kernel.cpp",
      {"combine<i32, i32>", "combine<f32, u8>", "number", "set_all", "increment",
       "sum<0, f32, f32>", "sum<1, i32, i16>", "sum<2, f32, f32>", "sum<2, i64, i8>", "sum_bytes",
       "argmax", "positive", "any", "mean_product"}};
  return loaded;
}

const Stream& stream() { return kernels().stream; }

using Triple = std::array<i64, 3>;

template <typename Visit>
void for_each_point(const Triple& extents, Visit visit) {
  for (i64 i = 0; i < extents[0]; ++i) {
    for (i64 j = 0; j < extents[1]; ++j) {
      for (i64 k = 0; k < extents[2]; ++k) visit(Triple{i, j, k});
    }
  }
}

/// Random elements in a random arrangement, with room around and between them.
template <typename T>
struct Array {
  Array(Dice& dice, const Triple& extents, bool tidy) {
    Triple order = {2, 1, 0};
    if (!tidy && dice.below(5) == 0) std::swap(order[0], order[1 + dice.below(2)]);
    i64 span = tidy ? 1 : dice.one_of({1, 1, 1, 2});
    geometry.offset = tidy ? 64 : 64 + dice.below(4);
    for (const i64 axis : order) {
      geometry.extents[axis] = extents[axis];
      geometry.strides[axis] = span;
      if (!tidy && dice.below(8) == 0) {
        geometry.offset += span * std::max<i64>(extents[axis] - 1, 0);
        geometry.strides[axis] = -span;
      }
      span *= std::max<i64>(extents[axis], 1);
      span = tidy ? ceil_div(span, 16) * 16 : span + dice.below(2);
    }
    elements.resize(span + 192);
    for (T& element : elements) element = static_cast<T>(1 + dice.below(100));
  }

  /// An extent of 1 broadcasts.
  T& operator[](const Triple& at) {
    i64 offset = geometry.offset;
    for (int axis = 0; axis < 3; ++axis) {
      if (geometry.extents[axis] > 1) offset += at[axis] * geometry.strides[axis];
    }
    return elements[offset];
  }

  Geometry geometry{};
  std::vector<T> elements;
};

LaunchShape draw_launch(Dice& dice) {
  return {.grid = dice.one_of<Dim3>({1, 3, {2, 3, 2}, 40}),
          .block = dice.one_of<Dim3>({1, 7, 32, {5, 3, 3}, 100, 128})};
}

/// Mostly small, now and then empty, with one longer axis.
Triple draw_extents(Dice& dice, i64 long_axis) {
  Triple extents = {1 + dice.below(3), 1 + dice.below(4), dice.one_of<i64>({1, 3, 8, 33, 70})};
  extents[long_axis] = dice.one_of<i64>({1, 2, 17, 64, 129, long_axis == 2 ? 2501 : 300});
  if (dice.below(20) == 0) extents[dice.below(3)] = 0;
  return extents;
}

template <typename Out, typename In>
void check_elementwise(const std::string& kernel) {
  Dice dice{4};
  for (int round = 0; round < 150; ++round) {
    INFO(kernel, ", round ", round);
    const Triple extents = draw_extents(dice, 2);
    Triple repeated = extents;
    if (dice.below(3) == 0) repeated[dice.below(3)] = 1;
    // Each operand in turn is the only untidy one, then none is, then all are.
    const auto tidy = [&](int operand) { return round % 5 != operand && round % 5 != 4; };
    Array<Out> out{dice, extents, tidy(0)};
    Array<In> lhs{dice, extents, tidy(1)};
    Array<In> rhs{dice, repeated, tidy(2)};
    const auto result = stream().upload(out.elements);
    kernels().launch(kernel, draw_launch(dice), result, out.geometry, stream().upload(lhs.elements),
                     lhs.geometry, stream().upload(rhs.elements), rhs.geometry);
    for_each_point(extents, [&](const Triple& at) {
      const i32 value = lhs[at] + lhs[at] / rhs[at];
      out[at] = static_cast<Out>(value);
    });
    REQUIRE(stream().download(result) == out.elements);
  }
}

TEST_CASE("elementwise is right for any shape, strides, alignment, broadcast and launch") {
  check_elementwise<i32, i32>("combine<i32, i32>");
  check_elementwise<f32, u8>("combine<f32, u8>");
}

TEST_CASE("elementwise gives coordinates") {
  Dice dice{5};
  for (int round = 0; round < 20; ++round) {
    const Triple extents = draw_extents(dice, 2);
    Array<i64> out{dice, extents, round % 2 == 0};
    const auto result = stream().upload(out.elements);
    kernels().launch("number", draw_launch(dice), result, out.geometry);
    for_each_point(extents,
                   [&](const Triple& at) { out[at] = at[0] * 1'000'000 + at[1] * 1000 + at[2]; });
    REQUIRE(stream().download(result) == out.elements);
  }
}

template <typename Out, typename In>
void check_sums(const std::string& kernel, i64 axis) {
  Dice dice{6};
  for (int round = 0; round < 100; ++round) {
    INFO(kernel, ", round ", round);
    const Triple extents = draw_extents(dice, axis);
    Triple parts = extents;
    parts[axis] = dice.one_of({1, 1, 2, 7});
    Array<In> in{dice, extents, round % 2 == 0};
    Array<Out> out{dice, parts, round % 3 == 0};
    const auto result = stream().upload(out.elements);
    kernels().launch(kernel, draw_launch(dice), result, out.geometry, stream().upload(in.elements),
                     in.geometry);

    // Where the parts begin is not specified, so they are added up in the first one's place.
    Array<Out> got = out;
    got.elements = stream().download(result);
    for_each_point(parts, [&](const Triple& at) {
      Triple first = at;
      first[axis] = 0;
      if (at != first) got[first] += std::exchange(got[at], 0);
      out[at] = 0;
    });
    for_each_point(extents, [&](const Triple& at) {
      Triple first = at;
      first[axis] = 0;
      out[first] += in[at];
    });
    REQUIRE(got.elements == out.elements);
  }
}

TEST_CASE("reduce is right along each axis, for any strides, alignment, parts and launch") {
  check_sums<f32, f32>("sum<0, f32, f32>", 0);
  check_sums<i32, i16>("sum<1, i32, i16>", 1);
  check_sums<f32, f32>("sum<2, f32, f32>", 2);
  check_sums<i64, i8>("sum<2, i64, i8>", 2);
}

TEST_CASE("reduce gives the same bits on any grid") {
  Dice dice{7};
  for (const i64 axis : {0, 2}) {
    const Triple extents = {90, 1, 4500};
    Triple parts = extents;
    parts[axis] = 2;
    Array<f32> in{dice, extents, true};
    for (f32& element : in.elements) element = 1 / element;
    const Array<f32> out{dice, parts, true};
    const auto data = stream().upload(in.elements);
    const auto sums = [&](i32 blocks) {
      const auto result = stream().upload(out.elements);
      kernels().launch(format("sum<{}, f32, f32>", axis), {.grid = blocks, .block = 64}, result,
                       out.geometry, data, in.geometry);
      return stream().download(result);
    };
    const std::vector<f32> first = sums(1);
    CHECK(first != out.elements);
    for (const i32 blocks : {1, 5, 300}) CHECK(sums(blocks) == first);
  }
}

TEST_CASE("reduce takes a transformed input with coordinates, and finishes its totals") {
  Dice dice{8};
  constexpr i64 rows = 9;
  constexpr i64 columns = 1003;
  std::vector<i32> in(rows * columns);
  // All are negative, so that a lane past the end would win.
  for (i32& element : in) element = static_cast<i32>(-1 - dice.below(400));
  const auto out = stream().allocate<i32>(rows);
  kernels().launch("argmax", {.grid = 2, .block = 96}, out, stream().upload(in), rows, columns);
  auto row = in.begin();
  for (const i32 place : stream().download(out)) {
    CHECK(place == std::max_element(row, row + columns) - row);
    row += columns;
  }
}

TEST_CASE("masks are stored and reduced as bool") {
  for (const i64 place : {-1, 0, 200, 300}) {
    std::vector<f32> in(301, -1);
    std::vector<u8> expected(in.size());
    if (place >= 0) in[place] = expected[place] = 1;
    const auto flags = stream().allocate<bool>(in.size());
    const auto found = stream().allocate<bool>(1);
    kernels().launch("positive", {.block = 32}, flags, stream().upload(in), i64{301});
    kernels().launch("any", {.block = 32}, found, flags, i64{301});
    CHECK(stream().download(flags.as<u8>()) == expected);
    CHECK(stream().download(found.as<u8>())[0] == (place >= 0 ? 1 : 0));
  }
}

TEST_CASE("reduce accumulates narrow floats in the identity's type, over many panels") {
  constexpr i64 rows = 512;
  constexpr i64 columns = 2100;
  const auto narrow = [](i64 value) {
    return bf16{static_cast<u16>(encode_narrow_float(TN_DTYPE_BF16, static_cast<double>(value)))};
  };
  std::vector<bf16> row(columns);
  std::vector<bf16> expected(columns);
  for (i64 j = 0; j < columns; ++j) {
    row[j] = narrow(j % 61);
    expected[j] = narrow(2 * (j % 61));
  }
  std::vector<bf16> matrix;
  std::vector<bf16> weights;
  for (i64 i = 0; i < rows; ++i) {
    matrix.insert(matrix.end(), row.begin(), row.end());
    weights.push_back(narrow(i % 2 == 0 ? 1 : 3));
  }
  const auto out = stream().allocate<bf16>(columns);
  kernels().launch("mean_product", {}, out, stream().upload(matrix), stream().upload(weights), rows,
                   columns);
  CHECK(stream().download(out) == expected);
}

/// Fills, increments in place and sums `size` misaligned bytes between two guards.
void check_long_row(i64 size) {
  const auto guarded = stream().allocate<u8>(size + 6);
  const auto data = guarded.view(3, size);
  stream().fill(guarded.view(0, 3), 9);
  stream().fill(guarded.view(size + 3, 3), 9);
  const bool is_cpu = stream().device().target().execution == TN_EXECUTION_LOOPS;
  const LaunchShape shape =
      is_cpu ? LaunchShape{.grid = 7} : LaunchShape{.grid = 1000, .block = 128};
  kernels().launch("set_all", shape, data, size, u8{2});
  kernels().launch("increment", shape, data, size);
  CHECK(stream().download(guarded.view(0, 4)) == std::vector<u8>{9, 9, 9, 3});
  CHECK(stream().download(guarded.view(size + 2, 4)) == std::vector<u8>{3, 9, 9, 9});
  for (const i64 parts : {1000, 1}) {
    const auto sums = stream().allocate<i64>(parts);
    kernels().launch("sum_bytes", shape, sums, parts, data, size);
    i64 total = 0;
    for (const i64 sum : stream().download(sums)) total += sum;
    CHECK(total == 3 * size);
  }
}

TEST_CASE("output that is too large for the caches is written whole") {
  check_long_row((20 << 20) + 17);
}

// It takes 2 GiB, so CTest runs it apart from the others, as a slow test.
TEST_CASE("more than 2^31 elements" * doctest::skip()) { check_long_row((i64{1} << 31) + 17); }

}  // namespace
}  // namespace tenon::testing
