// The pipelined matmul's planner, on the atoms of a Hopper GPU, and every kernel that it can
// choose.
#include <algorithm>
#include <map>

#include "core/platform/process.hpp"
#include "core/testing/testing.hpp"
#include "kernels/matmul/pipelined_plan.hpp"
#include "kernels/tests/matmul_reference.hpp"
#include "plugins/nvidia/driver/atoms.hpp"

extern "C" const tn_source_files pipelined_test_sources;

namespace tenon::testing {
namespace {

using namespace kernels::matmul;

/// What the host may vary about a product without changing its sizes.
struct Form {
  tn_dtype dtype = TN_DTYPE_BF16;
  Major a = Major::k, b = Major::k;
};

/// The eight forms, in an order in which neighbours differ in both majors.
Form form_number(size_t number) {
  return {number / 4 % 2 == 0 ? TN_DTYPE_BF16 : TN_DTYPE_F16, Major(number % 2),
          Major((number + number / 2) % 2)};
}

const Hardware& h100() {
  static const std::vector<const tn_atom*> atoms = [] {
    std::vector<const tn_atom*> all{&nvidia::cluster_atom(), &nvidia::tensor_copy_atom()};
    all.insert(all.end(), nvidia::warpgroup_atoms().begin(), nvidia::warpgroup_atoms().end());
    return all;
  }();
  static const Hardware hardware{atoms, 132};
  return hardware;
}

Problem dense(i64 m, i64 n, i64 k, Form form = {}) {
  return {form.dtype,
          1,
          m,
          n,
          k,
          form.a == Major::k ? Operand{0, k, 1, 16} : Operand{0, 1, m, 16},
          form.b == Major::k ? Operand{0, 1, k, 16} : Operand{0, n, 1, 16},
          {0, n, 1, 16}};
}

std::string tiling_of(const PipelineVariant& variant) {
  const Team team = variant.shape.team;
  return format("{}x{} in {}x{}x{}", variant.rows(), variant.columns(), team.rows, team.columns,
                team.splits);
}

std::string choice(i64 m, i64 n, i64 k, const Hardware& hardware = h100()) {
  return tiling_of(plan_parts(hardware, dense(m, n, k)).front().variant);
}

TEST_CASE("large products take the largest tiles, and smaller ones those that fill the chip") {
  CHECK(choice(4096, 4096, 4096) == "128x256 in 2x1x1");
  CHECK(choice(512, 6144, 4096) == "128x192 in 2x1x1");
  CHECK(choice(512, 4096, 14336) == "128x128 in 2x1x1");
  CHECK(choice(512, 14336, 4096) == "128x224 in 2x1x1");
  CHECK(choice(1, 6144, 4096) == "64x48 in 1x1x1");
  CHECK(choice(64, 4096, 4096) == "64x32 in 1x1x1");
  CHECK(choice(128, 128, 16384) == "64x64 in 1x1x8");
}

TEST_CASE("rows that would leave a wave mostly idle become a launch of their own") {
  CHECK(plan_parts(h100(), dense(4096, 4096, 4096)).size() == 1);
  // 33 x 16 patches are eight whole waves.
  const auto parts = plan_parts(h100(), dense(33 * 256 + 40, 4096, 4096));
  REQUIRE(parts.size() == 2);
  CHECK(parts[0].problem.m == 33 * 256);
  CHECK(parts[1].first_row == 33 * 256);
  CHECK(parts[1].problem.m == 40);
  CHECK(parts[1].variant.rows() == 64);
}

TEST_CASE("the planner uses only the atoms that it is given") {
  const Hardware no_clusters{h100().atoms.subspan(1), 132};
  CHECK(choice(4096, 4096, 4096, no_clusters) == "128x256 in 1x1x1");
  CHECK(
      pipeline_variants({h100().atoms.subspan(2), 132}, TN_DTYPE_F16, Major::k, Major::k).empty());
  CHECK(pipeline_variants(h100(), TN_DTYPE_F32, Major::k, Major::k).empty());
}

TEST_CASE("only operands that do not suit a tensor map are repacked") {
  const auto repacked = [](const Problem& problem) {
    const auto [a, b, c] = lines_of(problem);
    return format("{}{}{}", a.repacked ? "a" : "", b.repacked ? "b" : "", c.repacked ? "c" : "");
  };
  CHECK(repacked(dense(33, 40, 48)) == "");
  CHECK(repacked(dense(33, 40, 48, {.a = Major::mn})) == "a");
  CHECK(repacked(dense(32, 40, 47)) == "ab");
  CHECK(repacked(dense(1, 40, 47, {.b = Major::mn})) == "");

  Problem problem = dense(32, 37, 48);
  problem.c.row_stride = 40;
  CHECK_MESSAGE(repacked(problem) == "c", "a store would overwrite the three elements after a row");
  problem = dense(32, 40, 48);
  problem.a.row_stride = -48;
  problem.b.alignment = 8;
  CHECK(repacked(problem) == "ab");
}

void check_assembles(const PipelineVariant& variant) {
  const std::string name = variant.kernel_name();
  CAPTURE(name);
  Source source = Source::embedded(pipelined_test_sources, "kernels/matmul/pipelined.kernel.cpp");
  source.name = "pipelined.kernel.cpp";
  const std::string text = compile("nvidia:sm_90a", source, name, TN_EMIT_ASSEMBLY).code;
  CHECK(text.find(format("wgmma.mma_async.sync.aligned.m64n{}k16", variant.columns())) !=
        text.npos);

  const std::string output = build_path("tests/pipelined.cubin");
  platform::Outcome outcome;
  const Error error = error_of([&] {
    outcome = platform::run({{"ptxas", "-v", "-arch=sm_90a", "-o", output, "-"}, {}, text});
  });
  if (error.status() == TN_ERROR_NOT_FOUND) {
    MESSAGE("not assembled: ptxas, from the CUDA toolkit, is not on the PATH");
    return;
  }
  const std::string log = outcome.output + outcome.errors;
  CAPTURE(log);
  CHECK(outcome.exit.succeeded());
  CHECK(log.find(" 0 bytes stack frame, 0 bytes spill stores") != log.npos);
  // Serialised wgmma and ignored setmaxnreg are both reported so.
  CHECK(log.find("Performance Loss") == log.npos);
  // With fewer at entry, the consumers would wait for ever for the registers that they ask for.
  if (variant.shape.consumers == 2) CHECK(log.find("Used 168 registers") != log.npos);
}

TEST_CASE("each tiling assembles cleanly, in one form after another") {
  size_t turn = 0;
  for (const auto& tiling : pipeline_variants(h100(), TN_DTYPE_BF16, Major::k, Major::k)) {
    Form form = form_number(turn++);
    if (tiling.columns() % 64 != 0) form.b = Major::k;
    const auto variants = pipeline_variants(h100(), form.dtype, form.a, form.b);
    const auto variant = std::ranges::find(variants, tiling_of(tiling), tiling_of);
    REQUIRE(variant != variants.end());
    check_assembles(*variant);
  }
}

TEST_CASE("each tiling assembles cleanly in every form" * doctest::skip()) {
  for (size_t number = 0; number < 8; ++number) {
    const auto [dtype, a, b] = form_number(number);
    for (const auto& variant : pipeline_variants(h100(), dtype, a, b)) check_assembles(variant);
  }
}

/// Of many random problems, the smallest for each tiling and the smallest that are run in parts.
std::map<std::string, Problem> problems_by_tiling(const Hardware& hardware, Random& random) {
  const auto draw = [&](int most_bits) {
    return 8 * random.between(1, 1 << random.between(2, most_bits));
  };
  const auto size = [](const Problem& p) { return p.m * p.k + p.k * p.n + p.m * p.n; };
  std::map<std::string, Problem> found;
  for (size_t turn = 0; turn < 20'000; ++turn) {
    const Problem problem = dense(draw(10), draw(11), 128 + draw(10), form_number(turn % 8));
    const auto parts = plan_parts(hardware, problem);
    const std::string plan =
        parts.size() == 1 ? tiling_of(parts[0].variant) : format("two parts in form {}", turn % 4);
    Problem& kept = found.try_emplace(plan, problem).first->second;
    if (size(problem) < size(kept)) kept = problem;
  }
  return found;
}

/// Random values in a matrix whose rows are contiguous, or else its columns.
std::pair<TensorView, std::vector<f64>> draw_matrix(const Stream& stream, tn_dtype dtype, i64 rows,
                                                    i64 columns, bool by_rows, Random& random) {
  const GuardedTensor stored{stream, dtype, by_rows ? Shape{rows, columns} : Shape{columns, rows},
                             Placement::dense, random};
  const std::vector<f64> values = stored.randomize(random);
  if (by_rows) return {stored.view(), values};
  std::vector<f64> transposed(values.size());
  for (i64 i = 0; i < rows * columns; ++i) transposed[i] = values[i % columns * rows + i / columns];
  return {{stored.view().buffer, dtype, {rows, columns}, {1, rows}, stored.view().offset},
          transposed};
}

TEST_CASE("each tiling that the planner picks gives the right product") {
  const Stream stream{select_device(device_selector())};
  const tn_target& target = stream.device().target();
  const Hardware hardware{{target.atoms, target.atom_count},
                          i32(stream.device().info().compute_units)};
  if (pipeline_variants(hardware, TN_DTYPE_BF16, Major::k, Major::k).empty()) {
    MESSAGE("not run: the device has no atoms for producer and consumer warps");
    return;
  }
  Random random{1};
  const auto problems = problems_by_tiling(hardware, random);
  MESSAGE(problems.size(), " plans");
  for (const auto& [tiling, problem] : problems) {
    const auto [dtype, batch, m, n, k, a_strides, b_strides, c_strides] = problem;
    const std::string trial = format("{} on {} x {} x {}", tiling, m, n, k);
    CAPTURE(trial);
    const auto [a, a_values] =
        draw_matrix(stream, dtype, m, k, a_strides.column_stride == 1, random);
    const auto [b, b_values] =
        draw_matrix(stream, dtype, k, n, b_strides.column_stride == 1, random);
    const GuardedTensor c{stream, dtype, {m, n}, Placement::dense, random};
    run(stream, {"matmul", {a, b}, {c.view()}, {}, "pipelined"});
    CHECK(find_wrong_element({dtype, {}, {}, {}, m, n, k}, a_values, b_values, c.read()) == "");
  }
}

}  // namespace
}  // namespace tenon::testing
