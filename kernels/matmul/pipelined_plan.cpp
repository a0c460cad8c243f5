#include "kernels/matmul/pipelined_plan.hpp"

#include <algorithm>
#include <cmath>

namespace tenon::kernels::matmul {
namespace {

/// The 16-bit elements in one span: the width of a panel, and the depth of a stage.
constexpr std::int32_t panel = operand_span / 2;
/// A swizzle's pattern repeats after this many rows, so a copy starts on a multiple.
constexpr std::int32_t swizzle_rows = 8;
/// Tiles of two groups' rows that run side by side: with as many columns, they fill a large chip.
constexpr std::int32_t band_tiles = 16;

/// The planner tries up to so many of the last strips of rows as a part of their own.
constexpr std::int64_t strip_rows = 256;
constexpr std::int64_t most_peeled = 8;

/// The cost model, in cycles of one compute unit. It only ranks variants, so it needs no more than
/// the right proportions. They were fitted to timings on an H100 and an H200.
namespace cost {
constexpr double products_per_cycle = 2048;
constexpr double bytes_per_cycle = 15;  ///< A unit's share of the memory's bandwidth.
constexpr double receive = 2.1;         ///< One span into shared memory.
constexpr double fetch_skewed = 4;      ///< One span of a line that is not aligned to 32 bytes.
constexpr double fetch_outside = 4.8;   ///< One span of the zeros past an edge.
/// What a span takes from the clock of a chip at its power limit, however well it is overlapped.
constexpr double heat = 1;
/// One span of B. A band's rows of A stay in the cache, so it is B that is worth sharing.
constexpr double fetch_b = 0.15;
constexpr double tile = 800;     ///< To drain the matrix units and start again.
constexpr double cluster = 250;  ///< To start blocks together.
constexpr double split = 5500;   ///< To add up the blocks' sums.
constexpr double launch = 4000;  ///< From one kernel's last product to the next one's first.
}  // namespace cost

const tn_atom* find_atom(const Hardware& hardware, tn_atom_kind kind) {
  const auto found = std::ranges::find(hardware.atoms, kind, &tn_atom::kind);
  return found != hardware.atoms.end() ? *found : nullptr;
}

bool is_pipelined(const tn_atom& atom, tn_dtype dtype) {
  return atom.kind == TN_ATOM_MATRIX && atom.asynchronous != 0 && atom.a_type == dtype &&
         atom.b_type == dtype && atom.c_type == TN_DTYPE_F32 && atom.a_place == TN_OPERAND_SHARED &&
         atom.b_place == TN_OPERAND_SHARED && (atom.swizzles & operand_span) != 0;
}

/// Whether so many blocks can each load a share of an operand's tile.
bool divides(std::int32_t extent, Major major, std::int32_t sharers) {
  return extent % (major == Major::k ? swizzle_rows * sharers : panel) == 0;
}

bool is_buildable(const PipelineVariant& variant) {
  const PipelineShape& shape = variant.shape;
  return (shape.team.size() == 1 || variant.cluster != nullptr) &&
         divides(variant.rows(), shape.a, shape.team.columns) &&
         divides(variant.columns(), shape.b, shape.team.rows) &&
         (variant.copy->swizzles & result_span(2 * variant.columns())) != 0;
}

LoadPlan plan_loads(const OperandLines& operand, std::int32_t extent, std::int32_t depth,
                    std::int32_t sharers) {
  std::int64_t rows = depth / sharers;
  if (operand.major == Major::k) {
    const std::int64_t present = std::min<std::int64_t>(extent, operand.mapped.count);
    rows = ceil_div(present, swizzle_rows * sharers) * swizzle_rows;
  }
  return {.batch_step = operand.mapped.batch > 1, .rows = static_cast<std::int32_t>(rows)};
}

/// What one side's tiles ask of a block in each stage.
struct LoadCost {
  double fetched_spans, received_spans;
  double fetch_cycles;
};

/// `overhang` is the share of a tile that lies outside the matrix, averaged over the waves.
LoadCost cost_of_loads(const OperandLines& operand, LoadPlan plan, std::int32_t tile_columns,
                       std::int32_t sharers, double overhang) {
  const double spans = static_cast<double>(plan.rows) * tile_columns / panel;
  const double skew = operand.mapped.line_stride % 16 != 0 ? cost::fetch_skewed : 0;
  return {spans, spans * sharers, spans * (skew + overhang * cost::fetch_outside)};
}

double bytes_of(const OperandLines& operand) {
  return 2.0 * operand.mapped.batch * operand.mapped.count * operand.mapped.length;
}

double estimate_cycles(const Hardware& hardware, const PipelineVariant& variant,
                       const Problem& problem, const ProblemLines& lines) {
  const PipelineWork work = divide_work(variant, problem, lines);
  const PipelineShape& shape = variant.shape;
  const Team team = shape.team;
  const std::int32_t rows = variant.rows();
  const std::int32_t columns = variant.columns();

  // A cluster must fit in one part of the chip, so large ones leave some units idle.
  const std::int32_t units = hardware.compute_units * (team.size() > 2 ? 7 : 8) / 8;
  const double waves = ceil_div(work.grid.count(), std::max(units / team.size(), 1));
  const auto overhang = [&](double tiles, double extent, double total) {
    return std::min(tiles - std::max(total / extent, 1.0), 1.0) / waves;
  };
  const LoadCost a =
      cost_of_loads(lines.a, work.a, shape.a == Major::k ? shape.depth : rows, team.columns,
                    overhang(work.grid.rows * team.rows, rows, problem.m));
  const LoadCost b =
      cost_of_loads(lines.b, work.b, shape.b == Major::k ? shape.depth : columns, team.rows,
                    overhang(work.grid.columns * team.columns, columns, problem.n));

  const double received = a.received_spans + b.received_spans;
  const double step = std::max({rows * columns * shape.depth / cost::products_per_cycle,
                                received * cost::receive, a.fetch_cycles + b.fetch_cycles}) +
                      received * cost::heat + b.fetched_spans * cost::fetch_b;
  const double loops = waves * (work.steps * step + cost::tile);
  const double memory = (bytes_of(lines.a) + bytes_of(lines.b) + bytes_of(lines.c)) /
                        (hardware.compute_units * cost::bytes_per_cycle);
  // The two never overlap perfectly, so the lesser still counts for something.
  return std::max(loops, memory) + std::min(loops, memory) / 4 +
         (team.size() > 1 ? cost::cluster : 0) + (team.splits > 1 ? waves * cost::split : 0);
}

struct Choice {
  PipelineVariant variant;
  double cycles;
};

Choice choose(const Hardware& hardware, const Problem& problem) {
  const ProblemLines lines = lines_of(problem);
  Choice best{.cycles = HUGE_VAL};
  for (const auto& variant :
       pipeline_variants(hardware, problem.dtype, lines.a.major, lines.b.major)) {
    const double cycles = estimate_cycles(hardware, variant, problem, lines);
    if (cycles < best.cycles) best = {variant, cycles};
  }
  return best;
}

}  // namespace

std::string PipelineVariant::kernel_name() const {
  const auto major = [](Major order) { return order == Major::k ? "k" : "mn"; };
  return format(
      "tenon::kernels::matmul::pipelined<{}, {}, {}, tenon::kernels::matmul::PipelineShape"
      "{{{}, {}, {{{}, {}, {}}}, tenon::Major::{}, tenon::Major::{}}}>",
      matrix->type, copy->type, cluster != nullptr ? cluster->type : "void", shape.consumers,
      shape.depth, shape.team.rows, shape.team.columns, shape.team.splits, major(shape.a),
      major(shape.b));
}

std::vector<PipelineVariant> pipeline_variants(const Hardware& hardware, tn_dtype dtype, Major a,
                                               Major b) {
  const tn_atom* const copy = find_atom(hardware, TN_ATOM_BULK_COPY);
  if (copy == nullptr || (copy->swizzles & operand_span) == 0) return {};

  std::vector<PipelineVariant> variants;
  const auto offer = [&](const tn_atom* matrix, std::int32_t consumers, Team team) {
    const tn_atom* cluster = team.size() > 1 ? find_atom(hardware, TN_ATOM_CLUSTER) : nullptr;
    // The smallest tiles take deeper stages, or they would spend their time at the barriers.
    const std::int32_t depth = consumers == 1 && matrix->n <= matrix->m ? 2 * panel : panel;
    const PipelineVariant variant{matrix, copy, cluster, {consumers, depth, team, a, b}};
    if (is_buildable(variant)) variants.push_back(variant);
  };
  for (const tn_atom* matrix : hardware.atoms) {
    if (!is_pipelined(*matrix, dtype)) continue;
    if (matrix->n >= matrix->m) {
      for (const Team team : {Team{1, 1}, Team{2, 1}, Team{1, 2}}) offer(matrix, 2, team);
    }
    // Few rows are spread over the chip in narrow tiles, and if those are too few, along K.
    if (matrix->n <= 2 * matrix->m) offer(matrix, 1, {});
    if (matrix->n == matrix->m) {
      for (const std::int32_t splits : {2, 4, 8}) offer(matrix, 1, {.splits = splits});
    }
  }
  return variants;
}

std::vector<PipelinePart> plan_parts(const Hardware& hardware, const Problem& problem) {
  const Choice whole = choose(hardware, problem);
  std::vector<PipelinePart> parts{{0, problem, whole.variant}};
  // A short product cannot win a launch back. The strides of a copy of A would depend on the part.
  if (whole.cycles < 40 * cost::launch || problem.batch > 1 || lines_of(problem).a.repacked) {
    return parts;
  }

  double least = whole.cycles;
  const std::int64_t strips = ceil_div(problem.m, strip_rows);
  for (std::int64_t peeled = 1; peeled < strips && peeled <= most_peeled; ++peeled) {
    Problem head = problem;
    Problem tail = problem;
    head.m = (strips - peeled) * strip_rows;
    tail.m -= head.m;
    const Choice for_head = choose(hardware, head);
    // Unless the head's rows go faster than the whole's, the tail is not worth a look.
    if (for_head.cycles / head.m >= whole.cycles / problem.m) continue;
    const Choice for_tail = choose(hardware, tail);
    const double cycles = for_head.cycles + cost::launch + for_tail.cycles;
    if (cycles >= least) continue;
    least = cycles;
    parts = {{0, head, for_head.variant}, {head.m, tail, for_tail.variant}};
  }
  return parts;
}

PipelineWork divide_work(const PipelineVariant& variant, const Problem& problem,
                         const ProblemLines& lines) {
  const PipelineShape& shape = variant.shape;
  const auto count = [](std::int64_t extent, std::int32_t unit) {
    return static_cast<std::int32_t>(ceil_div(extent, unit));
  };
  const std::int32_t rows = count(problem.m, variant.rows() * shape.team.rows);
  return {.grid = {.batch = static_cast<std::int32_t>(problem.batch),
                   .rows = rows,
                   .columns = count(problem.n, variant.columns() * shape.team.columns),
                   .band = std::min(rows, band_tiles / shape.team.rows)},
          .steps = count(problem.k, shape.depth * shape.team.splits),
          .a = plan_loads(lines.a, variant.rows(), shape.depth, shape.team.columns),
          .b = plan_loads(lines.b, variant.columns(), shape.depth, shape.team.rows)};
}

}  // namespace tenon::kernels::matmul
