// The pipelined matmul's planner, on the atoms of a Hopper GPU, and every kernel that it can
// choose.
#include <algorithm>
#include <map>
#include <set>

#include "core/platform/process.hpp"
#include "core/testing/testing.hpp"
#include "kernels/matmul/fusion.hpp"
#include "kernels/matmul/pipelined_plan.hpp"
#include "kernels/matmul/stream_scheduler.kernel.hpp"
#include "kernels/tests/matmul_reference.hpp"
#include "plugins/nvidia/driver/atoms.hpp"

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
  static const Hardware hardware{atoms, 132, 32, true};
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

Problem of_fp8(Problem problem, bool fast_sums) {
  problem.dtype = problem.b_dtype = TN_DTYPE_F8_E4M3FN;
  problem.fast_sums = fast_sums;
  return problem;
}

PipelineVariant choose_variant(const Hardware& hardware, const Problem& problem) {
  return rank_variants(hardware, problem).front();
}

std::string choice(i64 m, i64 n, i64 k, const Hardware& hardware = h100()) {
  return choose_variant(hardware, dense(m, n, k)).name();
}

TEST_CASE("streamed shares cover each step once, and the two that meet at a seam are one tile") {
  for (const int teams : {1, 2, 7, 66}) {
    for (const int patches : {teams + 1, 2 * teams - 1, 2 * teams, 5 * teams + 3}) {
      for (const int steps : {1, 3, 64}) {
        CAPTURE(format("{} teams, {} patches, {} steps", teams, patches, steps));
        const int streamed = teams + patches % teams;
        std::vector<int> visits(patches * steps);
        std::map<int, std::vector<int>> patches_at_seam;
        std::set<int> loads;
        for (int team = 0; team < teams; ++team) {
          int load = 0;
          for (const auto share :
               StreamScheduler{{1, patches, 1, 1}, {}, steps, streamed, team, teams}) {
            for (int k = share.begin; k < share.end; ++k) ++visits.at(share.tile().row * steps + k);
            load += share.end - share.begin;
            if (share.end - share.begin < steps) patches_at_seam[share.seam].push_back(share.patch);
          }
          loads.insert(load);
        }
        CHECK(std::ranges::count(visits, 1) == std::ssize(visits));
        CHECK(*loads.rbegin() - *loads.begin() <= 1);
        CHECK(std::ranges::all_of(patches_at_seam, [&](const auto& seam) {
          const auto& [number, met] = seam;
          return number >= 0 && number < teams - 1 && met.size() == 2 && met[0] == met[1];
        }));
      }
    }
  }
}

TEST_CASE("large products take the largest tiles, and smaller ones those that fill the chip") {
  CHECK(choice(4096, 4096, 4096) == "128x256-2x1");
  CHECK(choice(512, 6144, 4096) == "128x192");
  CHECK(choice(512, 4096, 14336) == "128x128");
  CHECK(choice(512, 14336, 4096) == "128x224");
  CHECK(choice(1, 6144, 4096) == "64x48");
  CHECK(choice(64, 4096, 4096) == "64x32");
  CHECK(choice(128, 128, 16384) == "64x64-split8");
  CHECK(choice(16, 1024, 8192) == "64x16-split8-swapped");
  CHECK(choose_variant(h100(), of_fp8(dense(8192, 8192, 8192), false)).name() == "128x192");
  CHECK_MESSAGE(choice(1, 28672, 4096) == "64x224", "fewer units cannot use all the bandwidth");
}

TEST_CASE("a last wave that would be mostly idle is evened out, if blocks may wait") {
  // 33 x 16 patches are eight whole waves.
  CHECK(choice(33 * 256, 4096, 8192) == "128x256-2x1");
  CHECK(choice(34 * 256, 4096, 8192) == "128x256-2x1-seams");
  CHECK_FALSE(choice(34 * 256, 4096, 8192, {h100().atoms, 132, 32, false}).ends_with("seams"));
}

TEST_CASE("the planner uses only the atoms that it is given") {
  const Problem square = dense(4096, 4096, 4096);
  CHECK(choice(4096, 4096, 4096, {h100().atoms.subspan(1), 132, 32}) == "128x256");
  CHECK(pipeline_variants({h100().atoms.subspan(2), 132, 32}, square).empty());
  CHECK(pipeline_variants(h100(), dense(64, 64, 64, {TN_DTYPE_F32})).empty());
  CHECK(pipeline_variants(h100(), of_fp8(dense(64, 64, 64, {.b = Major::mn}), false)).empty());
  CHECK(choose_variant(h100(), of_fp8(square, false)).shape.promoted > 0);
  CHECK(choose_variant(h100(), of_fp8(square, true)).shape.promoted == 0);
}

TEST_CASE("few rows may be swapped into the narrowest atom that holds them") {
  const auto swapped = [](const Problem& problem) {
    std::vector<std::string> names;
    for (const PipelineVariant& variant : pipeline_variants(h100(), problem)) {
      if (variant.is_swapped && variant.shape.team.size() == 1) names.push_back(variant.name());
    }
    return join(names, " ");
  };
  CHECK(swapped(dense(3, 4096, 4096)) == "64x16-swapped 128x16-swapped");
  CHECK(swapped(dense(65, 4096, 4096)) == "64x96-swapped 128x96-swapped");
  CHECK(swapped(dense(128, 4096, 4096)) == "");
  Problem gated = dense(3, 4096, 4096);
  gated.fusion.gated = true;
  CHECK(swapped(gated) == "");
}

TEST_CASE("operands suit a tensor map if their lines are dense and aligned") {
  const auto unsuited = [](const Problem& problem) {
    const auto [a, b, c] = lines_of(problem);
    return format("{}{}{}", a.suits_map ? "" : "a", b.suits_map ? "" : "b", c.suits_map ? "" : "c");
  };
  CHECK(unsuited(dense(33, 40, 48)) == "");
  CHECK(unsuited(dense(33, 40, 48, {.a = Major::mn})) == "a");
  CHECK(unsuited(dense(32, 40, 47)) == "ab");
  CHECK(unsuited(dense(1, 40, 47, {.b = Major::mn})) == "");

  Problem problem = dense(32, 37, 48);
  problem.c.row_stride = 40;
  CHECK_MESSAGE(unsuited(problem) == "c", "a store would overwrite the three elements after a row");
  problem = dense(32, 40, 48);
  problem.a.row_stride = -48;
  problem.b.alignment = 8;
  CHECK(unsuited(problem) == "ab");
}

void check_assembles(const PipelineVariant& variant, const Problem& problem) {
  const std::string name = variant.kernel_name();
  CAPTURE(name);
  const Source source{.text = "#include \"kernels/matmul/pipelined.kernel.cpp\"\n" +
                              fusion_source(variant.posed(problem)),
                      .include_paths = {PROJECT_ROOT}};
  const std::string text = compile("nvidia:sm_90a", source, name, TN_EMIT_ASSEMBLY).code;
  CHECK(text.find(format("wgmma.mma_async.sync.aligned.m64n{}k", variant.matrix->n)) != text.npos);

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
  // A fusion may push a few of its inputs out, once for each tile.
  const size_t stack = log.rfind("  ", log.find(" bytes stack frame"));
  CHECK(std::stoi(log.substr(stack)) <= (problem.fusion.is_plain() ? 0 : 96));
  // Serialised wgmma and ignored setmaxnreg are both reported so.
  CHECK(log.find("Performance Loss") == log.npos);
  // With fewer at entry, the consumers would wait for ever for the registers that they ask for.
  if (variant.shape.consumers == 2) CHECK(log.find("Used 168 registers") != log.npos);
}

/// Large problems, each with one thing that changes the kernel.
std::vector<Problem> problems_of_each_kind() {
  const Problem plain = dense(8704, 4096, 8192);
  std::vector<Problem> all{of_fp8(plain, false), of_fp8(plain, true), plain, plain, plain};
  all[2].fusion = {.expression = "(sum + up) * silu<Result>(gate + down)",
                   .inputs = {{"up", TN_DTYPE_BF16, {0, 0, 1}}, {"down", TN_DTYPE_BF16, {0, 0, 1}}},
                   .gated = true};
  all[3].grouped = true;
  all[4].c_dtype = TN_DTYPE_F32;
  return all;
}

/// TENON_TEST_EFFORT=full tries every variant of every problem, which takes minutes.
TEST_CASE("each tile, team, form and kind of problem assembles cleanly") {
  if (platform::environment("TENON_TEST_EFFORT") == "full") {
    std::vector<Problem> problems = problems_of_each_kind();
    for (size_t form = 0; form < 8; ++form)
      problems.push_back(dense(64, 64, 64, form_number(form)));
    for (const Problem& problem : problems) {
      for (const auto& variant : pipeline_variants(h100(), problem))
        check_assembles(variant, problem);
    }
  }
  for (const Problem& problem : problems_of_each_kind()) {
    check_assembles(choose_variant(h100(), problem), problem);
  }
  // A variant is tried if it brings a tile, a team or a form that none before it had.
  std::set<std::string> seen;
  for (size_t turn = 0; turn < 8; ++turn) {
    const Problem problem = dense(64, 64, 64, form_number(7 - turn));
    const auto variants = pipeline_variants(h100(), problem);
    for (const auto& variant : variants) {
      const std::string tiling = variant.name();
      const size_t dash = std::min(tiling.find('-'), tiling.size());
      const size_t before = seen.size();
      seen.insert({tiling.substr(0, dash), tiling.substr(dash), std::to_string(turn)});
      if (seen.size() > before) check_assembles(variant, problem);
    }
  }
}

/// Of many random problems, the smallest for each tiling.
std::map<std::string, Problem> problems_by_tiling(const Hardware& hardware, Random& random) {
  const auto draw = [&](int most_bits) {
    return 8 * random.between(1, 1 << random.between(2, most_bits));
  };
  const auto size = [](const Problem& p) { return p.m * p.k + p.k * p.n + p.m * p.n; };
  std::map<std::string, Problem> found;
  for (size_t turn = 0; turn < 4000; ++turn) {
    const Problem problem = dense(draw(10), draw(11), 128 + draw(10), form_number(turn % 8));
    const std::string plan = choose_variant(hardware, problem).name();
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

TEST_CASE("each tiling that the planner picks, and each for few rows, gives the right product") {
  const Stream stream{select_device(device_selector())};
  const tn_target& target = stream.device().target();
  const Hardware hardware{{target.atoms, target.atom_count},
                          i32(stream.device().info().compute_units),
                          i32(target.warp_size),
                          stream.device().can(TN_CAN(BLOCK_PROGRESS))};
  if (pipeline_variants(hardware, dense(64, 64, 64)).empty()) {
    MESSAGE("not run: the device has no atoms for producer and consumer warps");
    return;
  }
  Random random{1};
  auto problems = problems_by_tiling(hardware, random);
  // Tuning may choose these where the planner does not.
  for (const Problem& few_rows : {dense(5, 328, 1096), dense(56, 328, 1096, form_number(1))}) {
    for (const PipelineVariant& variant : pipeline_variants(hardware, few_rows)) {
      if (variant.is_swapped || variant.shape.consumers == 1)
        problems.emplace(variant.name(), few_rows);
    }
  }
  MESSAGE(problems.size(), " plans");
  const auto has_seams = [](const auto& entry) { return entry.first.ends_with("seams"); };
  CHECK(std::ranges::any_of(problems, has_seams) == hardware.blocks_may_wait);
  for (const auto& [tiling, problem] : problems) {
    const auto [dtype, m, n, k] = std::tuple{problem.dtype, problem.m, problem.n, problem.k};
    const std::string trial = format("{} on {} x {} x {}", tiling, m, n, k);
    CAPTURE(trial);
    const auto [a, a_values] =
        draw_matrix(stream, dtype, m, k, problem.a.column_stride == 1, random);
    const auto [b, b_values] =
        draw_matrix(stream, dtype, k, n, problem.b.column_stride == 1, random);
    const GuardedTensor c{stream, dtype, {m, n}, Placement::dense, random};
    run(stream, {"matmul", {a, b}, {c.view()}, {}, "pipelined:" + tiling});
    const std::vector<f64> product = c.read();
    CHECK(find_wrong_element({dtype, {}, {}, {}, m, n, k}, a_values, b_values, product) == "");
    if (!tiling.ends_with("seams")) continue;
    run(stream, {"matmul", {a, b}, {c.view()}, {}, "pipelined:" + tiling});
    CHECK_MESSAGE((c.read() == product), "whichever block comes to a seam first");
  }
}

}  // namespace
}  // namespace tenon::testing
