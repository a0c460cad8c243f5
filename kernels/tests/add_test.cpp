#include <algorithm>
#include <array>
#include <cmath>

#include "core/support/text.hpp"
#include "core/testing/testing.hpp"
#include "kernels/tests/guarded_tensor.hpp"

namespace tenon::testing {
namespace {

const Stream& stream() {
  static const Stream only{select_device(device_selector())};
  return only;
}

struct Types {
  tn_dtype input, other, out;
};

struct Shapes {
  Shape input, other, out;
};

void check_add(Types types, const Shapes& shapes, Placement placement, double alpha,
               Random& random) {
  if (types.out == TN_DTYPE_F64 && !stream().device().can(TN_CAN(F64))) return;
  const GuardedTensor input{stream(), types.input, shapes.input, placement, random};
  const GuardedTensor other{stream(), types.other, shapes.other, placement, random};
  const GuardedTensor out{stream(), types.out, shapes.out, placement, random};
  INFO(format("{}\n + {} * {}\n = {}", input.describe(), alpha, other.describe(), out.describe()));
  const std::vector<double> x = input.randomize(random);
  const std::vector<double> y = other.randomize(random);
  add(stream(), input.view(), other.view(), out.view(), alpha);

  // Alpha is a power of two, or the sum is an integer, so each element has one right value.
  const std::vector<double> sums = out.read();
  for (i64 index = 0; index < std::ssize(sums); ++index) {
    const double left = as_element(types.out, x[broadcast_index(shapes.input, shapes.out, index)]);
    const double right = as_element(types.out, y[broadcast_index(shapes.other, shapes.out, index)]);
    const double expected = as_element(types.out, left + alpha * right);
    if (sums[index] != expected) FAIL("element ", index, " is ", sums[index], ", not ", expected);
  }
  CHECK(infer({"add", {input.view(), other.view()}})[0].extents == shapes.out);
}

TEST_CASE("add works in place, but on no other overlap") {
  const auto values = stream().upload(std::vector<f32>{1, 2, 3, 4});
  const TensorView matrix{values, {2, 2}};
  add(stream(), matrix, matrix, matrix, 2);
  CHECK((stream().download(values) == std::vector<f32>{3, 6, 9, 12}));
  for (const TensorView& other : {TensorView{values, {2, 2}, {1, 2}}, TensorView{values, {2}}}) {
    CHECK_FAILS(add(stream(), matrix, other, matrix), TN_ERROR_INVALID_ARGUMENT,
                "overlaps 'other'");
  }
}

tn_dtype result_type(tn_dtype left, tn_dtype right, const Shape& right_shape = {2}) {
  return infer({"add", {{Buffer<>{}, left, {2}}, {Buffer<>{}, right, right_shape}}})[0].dtype;
}

TEST_CASE("random broadcasts and layouts") {
  Random random{1};
  for (int turn = 0; turn < 150; ++turn) {
    Shapes shapes;
    for (i64 rank = random.between(0, 3); rank > 0; --rank) {
      const i64 extent = random.one_in(12) ? 0 : random.between(1, rank == 1 ? 300 : 9);
      const i64 ones = random.between(0, 4);
      if (ones != 1 || !shapes.input.empty()) shapes.input.push_back(ones == 1 ? 1 : extent);
      if (ones != 2 || !shapes.other.empty()) shapes.other.push_back(ones == 2 ? 1 : extent);
      shapes.out.push_back(extent);
    }
    const tn_dtype dtype = random.pick({TN_DTYPE_F32, TN_DTYPE_BF16});
    check_add({dtype, dtype, dtype}, shapes,
              random.pick({Placement::dense, Placement::aligned, Placement::awkward}),
              random.pick({1.0, -1.0, 0.5}), random);
  }
}

TEST_CASE("more elements than one block takes, and more axes than one launch") {
  Random random{2};
  const Types types{TN_DTYPE_F32, TN_DTYPE_F32, TN_DTYPE_F32};
  check_add(types, {{300'007}, {300'007}, {300'007}}, Placement::dense, 1, random);
  check_add(types, {{701, 300}, {300}, {701, 300}}, Placement::awkward, 1, random);
  check_add(types, {{2, 1, 2, 1, 2, 1, 2, 1}, {3, 1, 2, 1, 2, 1, 5}, {2, 3, 2, 2, 2, 2, 2, 5}},
            Placement::awkward, 2, random);
}

TEST_CASE("every type of up to 64 bits") {
  Random random{3};
  for (int value = TN_DTYPE_BOOL; value <= TN_DTYPE_F8_E3M4; ++value) {
    const auto dtype = static_cast<tn_dtype>(value);
    check_add({dtype, dtype, dtype}, {{333}, {333}, {333}}, Placement::dense,
              is_float(dtype) ? 2 : 3, random);
  }
}

TEST_CASE("a carry crosses the limbs of a wide integer") {
  const Buffer<u64> input = stream().upload(std::vector<u64>{UINT64_MAX, 7, 0, 0});
  const Buffer<u64> other = stream().upload(std::vector<u64>{1, 1, 5, 0});
  const Buffer<u64> out{stream().device(), 4};
  add(stream(), {input, TN_DTYPE_I128, {2}}, {other, TN_DTYPE_I128, {2}},
      {out, TN_DTYPE_I128, {2}});
  CHECK(stream().download(out) == std::vector<u64>{0, 9, 5, 0});
  add(stream(), {input, TN_DTYPE_U256, {}}, {other, TN_DTYPE_U256, {}}, {out, TN_DTYPE_U256, {}},
      -1);
  CHECK(stream().download(out) == std::vector<u64>{UINT64_MAX - 1, 6, UINT64_MAX - 4, UINT64_MAX});
}

TEST_CASE("mixed types are converted to the promoted one") {
  Random random{4};
  for (const Types types : {Types{TN_DTYPE_U8, TN_DTYPE_I8, TN_DTYPE_I16},
                            Types{TN_DTYPE_F16, TN_DTYPE_BF16, TN_DTYPE_F32},
                            Types{TN_DTYPE_I64, TN_DTYPE_BF16, TN_DTYPE_BF16},
                            Types{TN_DTYPE_BOOL, TN_DTYPE_I32, TN_DTYPE_I32}}) {
    check_add(types, {{201}, {201}, {201}}, Placement::dense, 2, random);
  }
}

TEST_CASE("promotion follows torch.result_type") {
  CHECK(result_type(TN_DTYPE_I32, TN_DTYPE_I64) == TN_DTYPE_I64);
  CHECK(result_type(TN_DTYPE_U8, TN_DTYPE_I16) == TN_DTYPE_I16);
  CHECK(result_type(TN_DTYPE_F64, TN_DTYPE_F16) == TN_DTYPE_F64);
  CHECK(result_type(TN_DTYPE_U64, TN_DTYPE_F16) == TN_DTYPE_F16);
  CHECK(result_type(TN_DTYPE_F16, TN_DTYPE_F64, {}) == TN_DTYPE_F16);
  CHECK(result_type(TN_DTYPE_U8, TN_DTYPE_I64, {}) == TN_DTYPE_U8);
  CHECK(result_type(TN_DTYPE_I32, TN_DTYPE_F64, {}) == TN_DTYPE_F64);
  CHECK_FAILS(result_type(TN_DTYPE_U32, TN_DTYPE_I64), TN_ERROR_INVALID_ARGUMENT, "no common type");
  CHECK_FAILS(result_type(TN_DTYPE_F8_E5M2, TN_DTYPE_F32), TN_ERROR_INVALID_ARGUMENT, "'input' is");
}

TEST_CASE("an integer alpha keeps all 64 bits") {
  constexpr i64 alpha = (i64{1} << 60) + 1;
  const TensorView one{stream().upload(std::vector<i64>{1}), {1}};
  const Buffer<i64> out{stream().device(), 1};
  add(stream(), one, one, {out, {1}}, alpha);
  CHECK(stream().download(out)[0] == alpha + 1);
  CHECK_FAILS(add(stream(), one, one, {out, {1}}, 0.5), TN_ERROR_INVALID_ARGUMENT,
              "'alpha' is 0.5");
}

}  // namespace
}  // namespace tenon::testing
