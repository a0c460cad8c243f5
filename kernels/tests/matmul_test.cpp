// Every candidate that fits the device, against an f64 reference.
#include <algorithm>
#include <cmath>
#include <map>

#include "core/support/text.hpp"
#include "core/testing/testing.hpp"
#include "kernels/tests/matmul_reference.hpp"

namespace tenon::testing {
namespace {

const Stream& stream() {
  static const Stream only{select_device(device_selector())};
  return only;
}

bool on_accelerator() { return stream().device().info().kind > TN_DEVICE_CPU; }

struct Trial {
  tn_dtype dtype;
  Shape a, b;
  Placement placement = Placement::dense;
};

Shape batch_of(const Shape& shape) {
  return {shape.begin(), shape.end() - std::min<i64>(shape.size(), 2)};
}

/// torch.matmul's rule, written apart from the library's.
std::pair<Product, Shape> expect(const Trial& trial) {
  Product product{.dtype = trial.dtype,
                  .a_batch = batch_of(trial.a),
                  .b_batch = batch_of(trial.b),
                  .m = trial.a.size() > 1 ? trial.a.end()[-2] : 1,
                  .n = trial.b.size() > 1 ? trial.b.back() : 1,
                  .k = trial.a.back()};
  product.c_batch.assign(std::max(product.a_batch.size(), product.b_batch.size()), 1);
  for (const Shape& batch : {product.a_batch, product.b_batch}) {
    std::transform(batch.rbegin(), batch.rend(), product.c_batch.rbegin(), product.c_batch.rbegin(),
                   [](i64 own, i64 other) { return own == 1 ? other : own; });
  }
  Shape c = product.c_batch;
  if (trial.a.size() > 1) c.push_back(product.m);
  if (trial.b.size() > 1) c.push_back(product.n);
  return {product, c};
}

/// Runs trials on every candidate that does not object, and counts them.
class Contest {
 public:
  explicit Contest(u64 seed) : random{seed} { check(tn_operation_find("matmul", &operation_)); }

  void run(const Trial& trial) {
    if (trial.dtype == TN_DTYPE_F64 && !stream().device().can(TN_CAN(F64))) return;
    const auto [product, c_shape] = expect(trial);
    const GuardedTensor a{stream(), trial.dtype, trial.a, trial.placement, random};
    const GuardedTensor b{stream(), trial.dtype, trial.b, trial.placement, random};
    const GuardedTensor c{stream(), trial.dtype, c_shape, trial.placement, random};
    const std::vector<double> a_values = a.randomize(random);
    const std::vector<double> b_values = b.randomize(random);
    for (const auto* candidate : std::span{operation_->candidates, operation_->candidate_count}) {
      const std::string name = candidate->name;
      const Call call{"matmul", {a.view(), b.view()}, {c.view()}, {}, name};
      INFO(format("{}\n a: {}\n b: {}\n c: {}", name, a.describe(), b.describe(), c.describe()));
      stream().fill(c.view().buffer, std::byte{0xff});
      const Error error = error_of([&] { tenon::run(stream(), call); });
      if (error.status() == TN_ERROR_UNSUPPORTED && name != "portable") continue;
      REQUIRE(error.what() == std::string{"no error"});
      CHECK(find_wrong_element(product, a_values, b_values, c.read()) == "");
      if (Plan{stream().device(), call}.candidate() == name) ++runs[name];
    }
  }

  Random random;
  std::map<std::string, int> runs;

 private:
  const tn_operation_info* operation_ = nullptr;
};

/// The candidate that Tenon itself picks for a large dense product.
std::string favourite(tn_dtype dtype) {
  const TensorView square{Buffer<>{}, dtype, {2048, 2048}};
  return Plan{stream().device(), {"matmul", {square, square}, {square}}}.candidate();
}

/// Often at the edge of a tile, and often a size that keeps rows aligned.
i64 draw_extent(Random& random, i64 most) {
  if (random.one_in(4)) return random.between(1, 20);
  if (random.one_in(3)) return 64 * random.between(1, most / 64) + random.between(-1, 1);
  return random.one_in(2) ? random.between(1, most) : 8 * random.between(1, most / 8);
}

Placement draw_placement(Random& random) {
  return random.pick(
      {Placement::dense, Placement::aligned, Placement::aligned, Placement::awkward});
}

TEST_CASE("matrices of random sizes and layouts") {
  const i64 most = on_accelerator() ? 640 : 200;
  for (const tn_dtype dtype : {TN_DTYPE_F32, TN_DTYPE_BF16, TN_DTYPE_F16}) {
    Contest contest{static_cast<u64>(dtype)};
    Random& random = contest.random;
    for (int turn = 0; turn < 32; ++turn) {
      const i64 k = draw_extent(random, most);
      contest.run({dtype,
                   {draw_extent(random, most), k},
                   {k, draw_extent(random, most)},
                   draw_placement(random)});
    }
    CHECK(contest.runs["portable"] == 32);
    INFO(favourite(dtype));
    CHECK(contest.runs[favourite(dtype)] >= 4);
  }
}

TEST_CASE("products that span many tiles, and long sums") {
  Contest contest{2};
  const i64 scale = on_accelerator() ? 4 : 1;
  for (const tn_dtype dtype : {TN_DTYPE_F32, TN_DTYPE_BF16}) {
    contest.run(
        {dtype, {520 * scale, 264 * scale}, {264 * scale, 584 * scale}, Placement::aligned});
    contest.run({dtype, {40, 4104 * scale}, {4104 * scale, 24}, Placement::aligned});
    contest.run({dtype, {3, 40}, {40, 9000 * scale}});
    contest.run({dtype, {9000 * scale, 40}, {40, 8}});
  }
}

TEST_CASE("sums that take several passes, in every layout") {
  Contest contest{7};
  for (const tn_dtype dtype : {TN_DTYPE_F32, TN_DTYPE_BF16}) {
    for (int turn = 0; turn < 8; ++turn) {
      contest.run({dtype, {55, 2101}, {2101, 83}, draw_placement(contest.random)});
    }
  }
  if (stream().device().target().simd_bytes > 0) {
    CHECK(favourite(TN_DTYPE_F32) == "packed");
    CHECK(contest.runs["packed"] == 16);
    CHECK(contest.runs["dots"] > 0);
  }
}

TEST_CASE("batches broadcast, and either input may be a vector") {
  Contest contest{3};
  Random& random = contest.random;
  for (int turn = 0; turn < 120; ++turn) {
    const i64 k = random.pick<i64>({1, 5, 16, 40});
    Trial trial{random.pick({TN_DTYPE_F32, TN_DTYPE_BF16}),
                {random.pick<i64>({1, 3, 16, 24}), k},
                {k, random.pick<i64>({1, 7, 8, 32})},
                draw_placement(random)};
    Shape batch(random.between(1, 5));
    for (i64& extent : batch) extent = random.between(1, 3);
    for (Shape* shape : {&trial.a, &trial.b}) {
      for (auto extent = batch.rbegin(); extent != batch.rend() && !random.one_in(5); ++extent) {
        shape->insert(shape->begin(), random.one_in(3) ? 1 : *extent);
      }
      if (random.one_in(6)) *shape = {k};
    }
    contest.run(trial);
  }
}

TEST_CASE("more batches than a grid's axis holds") {
  Contest contest{4};
  contest.run({TN_DTYPE_F32, {65'537, 3, 4}, {65'537, 4, 1}});
  contest.run({TN_DTYPE_BF16, {2, 1, 2, 8}, {65'536, 8, 8}});
}

TEST_CASE("any extent may be 0, and an empty sum is 0") {
  Contest contest{5};
  for (const Placement placement : {Placement::dense, Placement::awkward}) {
    contest.run({TN_DTYPE_F32, {0, 4}, {4, 5}, placement});
    contest.run({TN_DTYPE_F32, {3, 4}, {4, 0}, placement});
    contest.run({TN_DTYPE_F32, {0, 3, 4}, {1, 4, 5}, placement});
    contest.run({TN_DTYPE_F32, {3, 0}, {0, 5}, placement});
    contest.run({TN_DTYPE_BF16, {2, 16, 0}, {0, 8}, placement});
    contest.run({TN_DTYPE_F32, {0}, {0}, placement});
  }
}

TEST_CASE("f64, and integers that wrap") {
  Contest contest{6};
  for (const tn_dtype dtype : {TN_DTYPE_F64, TN_DTYPE_I8, TN_DTYPE_U8, TN_DTYPE_I16, TN_DTYPE_U16,
                               TN_DTYPE_I32, TN_DTYPE_U32, TN_DTYPE_I64, TN_DTYPE_U64}) {
    contest.run({dtype, {2, 13, 37}, {37, 7}, Placement::awkward});
  }
  for (const tn_dtype dtype : {TN_DTYPE_F64, TN_DTYPE_I8}) {
    contest.run({dtype, {250, 33}, {33, 190}, Placement::awkward});
  }
}

TEST_CASE("infinity and NaN reach their own rows, and no others") {
  std::vector<float> a(9, 1);
  a[1] = INFINITY;
  a[5] = NAN;
  const Buffer<float> c{stream().device(), 9};
  for (const char* candidate : {"", "portable"}) {
    const TensorView ones{stream().upload(std::vector<float>{1}), {3, 3}, {0, 0}};
    run(stream(), {"matmul", {{stream().upload(a), {3, 3}}, ones}, {{c, {3, 3}}}, {}, candidate});
    const std::vector<float> result = stream().download(c);
    CHECK(std::count(result.begin(), result.begin() + 3, INFINITY) == 3);
    CHECK(std::count_if(result.begin(), result.end(), [](float x) { return std::isnan(x); }) == 3);
    CHECK(std::count(result.begin() + 6, result.end(), 3.0F) == 3);
  }
}

TEST_CASE("offsets past 2^31 elements") {
  // Only the few pages that hold elements are ever touched.
  constexpr i64 pitch = (i64{1} << 30) + 16;
  if (stream().device().info().max_allocation_bytes < 3 * pitch) {
    MESSAGE("not run: the device cannot hold a tensor this large");
    return;
  }
  const Buffer<i8> spread{stream().device(), 2 * pitch + 2};
  const TensorView wide{spread, {3, 2}, {pitch, 1}};
  const TensorView swap{stream().upload(std::vector<i8>{0, 1, 1, 0}), {2, 2}};
  matmul(stream(), {stream().upload(std::vector<i8>{1, 2, 3, 4, 5, 6}), {3, 2}}, swap, wide);
  CHECK(stream().download(spread.view(2 * pitch, 2)) == std::vector<i8>{6, 5});

  const Buffer<i8> back{stream().device(), 6};
  matmul(stream(), wide, swap, {back, {3, 2}});
  CHECK(stream().download(back) == std::vector<i8>{1, 2, 3, 4, 5, 6});
  add(stream(), wide, wide, {back, {3, 2}});
  CHECK(stream().download(back) == std::vector<i8>{4, 2, 8, 6, 12, 10});
}

}  // namespace
}  // namespace tenon::testing
