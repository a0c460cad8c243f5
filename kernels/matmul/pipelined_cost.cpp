// Ranks the pipelined matmul's variants, without timing any.
#include <cmath>
#include <map>

#include "core/support/names.hpp"
#include "kernels/matmul/pipelined_plan.hpp"

namespace tenon::kernels::matmul {
namespace {

/// In cycles of one compute unit. The model only ranks variants, so it needs no more than the right
/// proportions. They were fitted to timings on an H100 and an H200.
namespace cost {
constexpr double product_bytes_per_cycle = 4096;  ///< Products, times the size of a factor.
constexpr double bytes_per_cycle = 15;            ///< A unit's share of the memory's bandwidth.
constexpr double most_shares = 1.06;              ///< How many such shares one unit can take.
constexpr double receive = 2.1;                   ///< One span into shared memory.
constexpr double fetch_skewed = 4;     ///< One span of a line that is not aligned to 32 bytes.
constexpr double fetch_outside = 4.8;  ///< One span that reaches past an edge.
constexpr double fetch_exposed = 0.1;  ///< The share of those two that is never hidden.
/// What a span takes from the clock of a chip at its power limit, however well it is overlapped.
constexpr double heat = 1;
/// One span of B. A band's rows of A stay in the cache, so it is B that is worth sharing.
constexpr double fetch_b = 0.03;
constexpr double tile = 800;          ///< To drain the matrix units and start again.
constexpr double cluster = 800;       ///< To start blocks together.
constexpr double split = 4600;        ///< To add up the blocks' sums.
constexpr double split_value = 0.09;  ///< To fetch one of them from another block.
constexpr double reread = 0.5;        ///< One span of A, for each further part of a promoted tile.
/// A step of promoted blocks that turn one ring. They queue nothing ahead, so each wait for the
/// slower is lost.
constexpr double lockstep = 25;
constexpr double seam = 10000;      ///< To clear the seams, and start one more tile.
constexpr double seam_value = 0.2;  ///< To hand one sum over a seam.
constexpr double seam_heat = 0.01;  ///< The share of the clock that keeping all units busy costs.
constexpr double scatter = 0.5;     ///< To write one sum of a swapped tile.
}  // namespace cost

/// What one side's tiles ask of a block in each stage.
struct LoadCost {
  /// `outside` is the share of a tile's spans that reach past the edge, averaged over the waves.
  LoadCost(const OperandLines& operand, LoadPlan plan, i32 extent, i32 depth, i32 sharers,
           double outside) {
    const double length = operand.major == Major::k ? depth : extent;
    fetched_spans = plan.rows * length * dtype_bytes(operand.dtype) / operand_span;
    received_spans = fetched_spans * sharers;
    const double skew = operand.line_bytes % 32 != 0 ? cost::fetch_skewed : 0;
    fetch_cycles = fetched_spans * (skew + outside * cost::fetch_outside);
  }

  double fetched_spans, received_spans;
  double fetch_cycles;
};

double bytes_of(const OperandLines& operand) {
  return 1.0 * dtype_bytes(operand.dtype) * operand.batch * operand.count * operand.length;
}

double estimate_cycles(const Hardware& hardware, const PipelineVariant& variant,
                       const Problem& problem) {
  const ProblemLines lines = lines_of(problem);
  const PipelineShape& shape = variant.shape;
  const Team team = shape.team;
  // A cluster must fit in one part of the chip, so large ones leave some units idle.
  const i32 room =
      std::max(hardware.compute_units * (team.size() > 2 ? 7 : 8) / 8 / team.size(), 1);
  const PipelineDivision division{variant, problem, lines, room, hardware.warp_size};
  const PipelineWork& work = division.work;
  double patches = work.grid.count();
  // About half of the groups leave a spare tile, unless they are all shorter than one.
  if (problem.grouped) {
    const i64 busy =
        std::max(std::min(problem.batch, problem.m), work.grid.rows - problem.batch / 2);
    patches = static_cast<double>(busy) * work.grid.columns;
  }
  const double waves = work.streamed > 0 ? patches / room : std::ceil(patches / room);

  const double sums = variant.rows() * variant.columns();
  LoadPlan b_plan = work.b;
  if (problem.fusion.gated) b_plan.rows *= 2;
  // Tiles move back from the edge, but along a line only by whole spans.
  const auto outside = [&](const OperandLines& operand, i32 extent) {
    if (operand.major == Major::k) return 0.0;
    const i64 panel = operand_span / static_cast<i64>(dtype_bytes(operand.dtype));
    const i64 whole = std::min<i64>(operand.length / panel * panel, extent);
    const i64 cut = std::max(extent - whole, operand.length % panel != 0 ? panel : 0);
    return static_cast<double>(cut) / extent / waves / 2;
  };
  const LoadCost a{lines.a,     work.a,       variant.rows(),
                   shape.depth, team.columns, outside(lines.a, variant.rows())};
  const LoadCost b{lines.b,     b_plan,    variant.columns(),
                   shape.depth, team.rows, outside(lines.b, variant.columns())};
  const double received = a.received_spans + b.received_spans;
  const double arithmetic =
      sums * shape.depth * dtype_bytes(problem.dtype) / cost::product_bytes_per_cycle;
  const double fetch = a.fetch_cycles + b.fetch_cycles;
  const double step = std::max({arithmetic, received * cost::receive, fetch}) +
                      received * cost::heat + b.fetched_spans * cost::fetch_b +
                      fetch * cost::fetch_exposed +
                      std::max(shape.promoted - 1, 0) * a.received_spans * cost::reread +
                      (shape.promoted > 0 && team.tiles() > 1 ? cost::lockstep : 0);
  const double loops = waves * (work.steps * step + cost::tile);
  // A unit keeps only so many loads in flight, so it takes nearly all to use the whole bandwidth.
  const double streams =
      std::min<double>(hardware.compute_units, division.teams * team.size() * cost::most_shares);
  const double memory = (bytes_of(lines.a) + bytes_of(lines.b) + bytes_of(lines.c)) /
                        (streams * cost::bytes_per_cycle);
  // The two never overlap perfectly, so the lesser still counts for something.
  double cycles = std::max(loops, memory) + std::min(loops, memory) / 4;
  if (team.size() > 1) cycles += cost::cluster;
  if (team.splits > 1)
    cycles += waves * (cost::split + sums * (team.splits - 1) * cost::split_value);
  if (shape.has_seams) cycles += cost::seam + sums * cost::seam_value + loops * cost::seam_heat;
  if (variant.is_swapped) cycles += waves * sums * cost::scatter;
  return cycles;
}

}  // namespace

std::vector<PipelineVariant> rank_variants(const Hardware& hardware, const Problem& problem) {
  std::multimap<double, PipelineVariant> by_cycles;
  for (const PipelineVariant& variant : pipeline_variants(hardware, problem)) {
    by_cycles.emplace(estimate_cycles(hardware, variant, variant.posed(problem)), variant);
  }
  std::vector<PipelineVariant> ranked;
  for (const auto& [cycles, variant] : by_cycles) ranked.push_back(variant);
  return ranked;
}

}  // namespace tenon::kernels::matmul
