#include <numeric>
#include <optional>

#include <tenon/structured/tiling.hpp>

#include "core/support/names.hpp"
#include "kernels/attention/launch.hpp"
#include "kernels/attention/pipelined.kernel.hpp"
#include "kernels/registry/variants.hpp"

namespace tenon::kernels::attention {
namespace pipeline {

constexpr i32 element_bytes = 2;
constexpr i32 panel_columns = operand_span / element_bytes;

/// One compiled form of the kernel.
struct Variant {
  const tn_atom* by_keys;
  const tn_atom* by_values;
  const tn_atom* copy;
  PipelineShape shape;

  i32 rows() const { return shape.consumers * static_cast<i32>(by_keys->m); }
  std::string name() const { return format("{}x{}", rows(), by_keys->n); }

  /// The tiles, a piece of the output for each row, and an alignment for each part.
  i64 shared_bytes() const {
    const i64 stage = i64{by_keys->n} * (shape.depth + by_values->n);
    const i64 elements = rows() * i64{2 * shape.depth + panel_columns} + shape.stages * stage;
    return elements * element_bytes + i64{5} * 8 * operand_span;
  }
};

const tn_atom* copy_atom(const CertifiedDevice& device) {
  const auto found = std::ranges::find(device.atoms(), TN_ATOM_BULK_COPY, &tn_atom::kind);
  return found == device.atoms().end() ? nullptr : *found;
}

/// The narrowest of at least that width.
const tn_atom* chained_atom(const CertifiedDevice& device, tn_dtype dtype, u32 width) {
  const tn_atom* best = nullptr;
  for (const tn_atom* atom : device.atoms()) {
    if (atom->kind == TN_ATOM_MATRIX && atom->a_type == dtype && atom->n >= width &&
        atom->n % panel_columns == 0 && atom->a_place == TN_OPERAND_REGISTERS &&
        atom->b_place == TN_OPERAND_SHARED && (!best || atom->n < best->n)) {
      best = atom;
    }
  }
  return best;
}

/// With the longest steps, and then the most stages, that shared memory can hold.
std::optional<Variant> fit_stages(Variant variant, tn_dtype dtype, const CertifiedDevice& device) {
  for (const auto& [step, stages] : {std::pair{128, 3}, {128, 2}, {64, 3}, {64, 2}}) {
    variant.by_keys = chained_atom(device, dtype, step);
    variant.shape.stages = stages;
    if (variant.by_keys && variant.shared_bytes() <= device.target().max_shared_bytes) {
      return variant;
    }
  }
  return std::nullopt;
}

/// Best first.
std::vector<Variant> rank_variants(const Problem& problem, const CertifiedDevice& device) {
  const Arguments& arguments = problem.arguments;
  Variant variant{.by_values = chained_atom(device, problem.dtype, arguments.value_width),
                  .copy = copy_atom(device)};
  if (!variant.by_values || !variant.copy) return {};
  const i32 depth = ceil_div(arguments.key_width, panel_columns) * panel_columns;
  // With narrow heads the softmax takes longer than the products, and a third group fills the gaps.
  // Its taller tiles waste more at the edges, so they need a long sequence.
  const bool is_narrow = variant.by_values->n <= panel_columns;
  const i64 queries = problem.rows_per_key_head() / arguments.group.value();
  const bool is_long = queries >= (arguments.after < unbounded ? 3072 : 1024);
  std::vector groups{2, 1};
  if (is_narrow) groups.insert(groups.begin() + (is_long ? 0 : 1), 3);

  std::vector<Variant> ranked;
  for (const i32 consumers : groups) {
    variant.shape = {.consumers = consumers, .depth = depth};
    if (const auto fitted = fit_stages(variant, problem.dtype, device)) ranked.push_back(*fitted);
  }
  return ranked;
}

/// A tensor's map, and how its last axis reaches each head of each sequence.
struct Mapping {
  tn_tensor_map_info info;
  MapSteps steps;
};

/// Nothing if a map cannot describe it.
std::optional<Mapping> map_rows(const Problem& problem, const Rows& rows, i64 heads, i64 tokens,
                                i64 width) {
  constexpr i64 most_stride = i64{1} << 38;
  const i64 sequences = problem.is_packed() ? 1 : problem.arguments.batch.sequences;
  const i64 common = std::gcd(rows.batch, rows.head);
  const i64 matrix_stride = common == 0 ? width : common;
  const i64 token_stride = tokens == 1 ? width : rows.token;
  if (tokens == 0 || rows.batch < 0 || rows.head < 0 || token_stride <= 0 ||
      std::max({rows.batch, rows.head, token_stride}) > most_stride) {
    return std::nullopt;
  }
  const i64 last = (rows.batch * (sequences - 1) + rows.head * (heads - 1)) / matrix_stride;
  if (last >= INT32_MAX) return std::nullopt;
  const auto unsign = [](i64 value) { return static_cast<u64>(value); };
  return Mapping{
      {.dtype = problem.dtype,
       .rank = 3,
       .swizzle_bytes = operand_span,
       .extents = {unsign(width), unsign(tokens), unsign(last + 1)},
       .stride_bytes = {element_bytes, unsign(token_stride * element_bytes),
                        unsign(matrix_stride * element_bytes)},
       .tile = {panel_columns, 0, 1}},
      {static_cast<i32>(rows.batch / matrix_stride), static_cast<i32>(rows.head / matrix_stride)}};
}

/// Of the queries, the keys and the values.
std::optional<std::array<Mapping, 3>> map_inputs(const Problem& problem) {
  const Arguments& all = problem.arguments;
  const auto query = map_rows(problem, all.query, all.heads, all.batch.queries, all.key_width);
  const auto key = map_rows(problem, all.key, problem.key_heads(), all.batch.keys, all.key_width);
  const auto value =
      map_rows(problem, all.value, problem.key_heads(), all.batch.keys, all.value_width);
  if (!query || !key || !value) return std::nullopt;
  return std::array{*query, *key, *value};
}

i64 count_lanes(const Problem& problem) {
  return i64{problem.arguments.heads} *
         (problem.is_packed() ? 1 : problem.arguments.batch.sequences);
}

TileOrder order_tiles(const Problem& problem, i64 height, i64 blocks) {
  // Sorted by length, this many rounds of tiles even out the blocks.
  constexpr i64 trailing_rounds = 3;
  const auto slots = static_cast<i32>(count_slots(problem, height, 1));
  const i64 lanes = count_lanes(problem);
  const bool is_uneven = problem.arguments.after < unbounded;
  const i32 per_entry = is_uneven ? 2 : 1;
  const i64 spared = is_uneven ? std::min(ceil_div(trailing_rounds * blocks, slots), lanes) : 0;
  const auto leading = static_cast<i32>((lanes - spared) / per_entry);
  const auto trailing = static_cast<i32>(lanes) - leading * per_entry;
  return {.leading = {.batch = 1, .rows = leading, .columns = slots, .band = 1},
          .trailing = {.batch = 1, .rows = trailing, .columns = slots, .band = trailing},
          .lanes_per_entry = per_entry,
          .heads = Divisor{problem.arguments.heads}};
}

std::string objection(const Problem& problem, const CertifiedDevice& device) {
  if (problem.is_paged()) return "it does not read pages";
  if (dtype_bytes(problem.dtype) != element_bytes || rank_variants(problem, device).empty()) {
    return format("it needs a bulk-copy atom, and chained matrix atoms for {} that hold the heads",
                  dtype_name(problem.dtype));
  }
  const auto [query, key, value, out] = problem.chunked;
  if (!query || !key || !value || !out || !map_inputs(problem)) {
    return "it needs dense rows, at positive multiples of 16 bytes";
  }
  const bool is_countable = count_lanes(problem) <= unbounded / count_slots(problem, 1, 1);
  return is_countable ? "" : "it counts rows only up to 2^29";
}

/// It neither stacks heads nor splits keys, which few queries need, or few tiles with many keys.
bool pays(const Problem& problem, const CertifiedDevice& device) {
  const i64 tiles = count_lanes(problem) * count_slots(problem, 128, 1);
  return problem.rows_per_key_head() / problem.arguments.group.value() >= 64 &&
         (3 * tiles >= device.info().compute_units || problem.arguments.batch.keys <= 1024);
}

Problem::Runner prepare(const Problem& problem, const CertifiedDevice& certified) {
  const Variant variant = pick_variant(rank_variants(problem, certified), &Variant::name);
  const auto [consumers, depth, stages] = variant.shape;
  const Kernel kernel =
      problem.load(certified, "pipelined.kernel.cpp", "pipelined",
                   format("{}, {}, {}, tenon::kernels::attention::PipelineShape{{{}, {}, {}}}",
                          variant.by_keys->type, variant.by_values->type, variant.copy->type,
                          consumers, depth, stages));

  const i64 units = std::max(certified.info().compute_units, 1U);
  const TileOrder order = order_tiles(problem, variant.rows(), units);
  const LaunchShape shape{.grid = std::min<i64>(units, order.entries()),
                          .block = (consumers + 1) * variant.by_keys->threads,
                          .shared_bytes = certified.target().max_shared_bytes,
                          .starts_early = true};

  std::array<Mapping, 3> maps = map_inputs(problem).value();
  maps[0].info.tile[1] = variant.rows();
  maps[1].info.tile[1] = maps[2].info.tile[1] = variant.by_keys->n;
  const PipelineWork work{order, maps[0].steps, maps[1].steps, maps[2].steps};

  return [=, device = certified.device()](const Stream& stream, const Arguments& arguments) {
    const auto encode = [&](tn_tensor_map_info info, const Rows& rows) {
      info.address = std::bit_cast<u64>(rows.origin);
      return device.encode_tensor_map(info);
    };
    stream.launch(kernel, shape, encode(maps[0].info, arguments.query),
                  encode(maps[1].info, arguments.key), encode(maps[2].info, arguments.value),
                  arguments, work);
  };
}

}  // namespace pipeline

const Candidate<Problem> pipelined{
    .name = "pipelined",
    .meaning =
        "Persistent producer and consumer warps, for f16 and bf16 without pages. Needs a bulk-copy "
        "atom and chained matrix atoms.",
    .objection = pipeline::objection,
    .pays = pipeline::pays,
    .prepare = pipeline::prepare};

}  // namespace tenon::kernels::attention
