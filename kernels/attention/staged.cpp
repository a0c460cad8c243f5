#include <optional>

#include <tenon/structured/tiling.hpp>

#include "core/support/names.hpp"
#include "kernels/attention/launch.hpp"
#include "kernels/attention/staged.kernel.hpp"
#include "kernels/registry/variants.hpp"

namespace tenon::kernels::attention {
namespace staging {

/// How many f32 of its rows' sums a lane may keep.
constexpr i32 most_sums = 128;
/// How many bytes of the next stage may wait in a thread's registers.
constexpr i32 most_held_bytes = 128;

const tn_atom* find_atom(const Problem& problem, const CertifiedDevice& device) {
  const auto found = std::ranges::find_if(device.atoms(), [&](const tn_atom* atom) {
    return atom->kind == TN_ATOM_MATRIX && atom->a_place == TN_OPERAND_REGISTERS &&
           atom->b_place == TN_OPERAND_REGISTERS && atom->a_type == problem.dtype &&
           atom->b_type == problem.dtype && dtype_bytes(problem.dtype) == 2 &&
           std::max({atom->m, atom->n, atom->k}) <= 32 && atom->m <= atom->threads;
  });
  return found == device.atoms().end() ? nullptr : *found;
}

/// At least the size of the kernel's `Shared`.
i32 shared_bytes(const tn_atom& atom, const StagedShape& shape) {
  const auto tile = [&](i32 rows, i32 columns) {
    return detail::staged_tile_bytes(rows, 2 * columns, atom.swizzles != 0);
  };
  const auto floats = [](i32 rows, i32 columns) { return 4 * rows * (columns + float_padding); };
  const auto atom_rows = static_cast<i32>(atom.m);
  const i32 stage = tile(shape.step, shape.key_width) + tile(shape.step, shape.value_width);
  const i32 scratch =
      tile(shape.warp_rows, shape.step) + floats(atom.c_layout ? 1 : atom_rows, shape.step);
  return std::max(
      tile(shape.rows(), shape.key_width) + shape.stages * stage + shape.warps() * scratch,
      shape.warps() * floats(atom_rows, shape.warp_columns()));
}

bool fits(const tn_atom& atom, const StagedShape& shape, const CertifiedDevice& device) {
  const i32 threads = shape.warps() * static_cast<i32>(atom.threads);
  const i32 stage_bytes = 2 * shape.step * (shape.key_width + shape.value_width);
  const bool can_overlap =
      shape.is_asynchronous || (shape.chunked && stage_bytes <= most_held_bytes * threads);
  return (shape.stages == 1 || can_overlap) &&
         std::cmp_less_equal(shared_bytes(atom, shape), device.target().max_shared_bytes) &&
         std::cmp_less_equal(threads, std::min(device.info().max_block_threads, 256U));
}

/// The largest block that the problem can fill and the device can hold, in which at least
/// `value_warps` share the columns of the values.
std::optional<StagedShape> choose_shape(const Problem& problem, const CertifiedDevice& device,
                                        i32 value_warps = 1) {
  const tn_atom* const atom = find_atom(problem, device);
  if (!atom) return std::nullopt;
  const auto atom_rows = static_cast<i32>(atom->m);
  const auto lanes = static_cast<i32>(atom->threads);
  const auto padded = [](i32 width, i32 unit) { return std::max(ceil_div(width, unit), 1) * unit; };
  const auto [query, key, value, out] = problem.chunked;
  StagedShape shape{
      .value_warps = std::max(
          ceil_div(problem.arguments.value_width * atom_rows, most_sums * lanes), value_warps),
      .warp_rows = atom_rows,
      .key_width = padded(problem.arguments.key_width, 32),
      .chunked = query && key && value && out,
      .is_asynchronous = device.can(TN_CAN(ASYNC_COPY))};
  shape.value_width = padded(problem.arguments.value_width, 32 * shape.value_warps);
  shape.is_padded = shape.key_width != problem.arguments.key_width ||
                    shape.value_width != problem.arguments.value_width;

  // A few rows get one warp, which keeps many keys on their way. Many rows share their keys.
  const i64 rows = problem.rows_per_key_head();
  const bool is_few = rows <= atom_rows;
  const bool has_room = atom->c_layout && 4 * atom_rows * shape.value_width <= most_sums * lanes;
  if (has_room && rows >= i64{32} * atom_rows) shape.warp_rows *= 2;
  // Without asynchronous copies, a second stage is worth shorter steps, but not fewer warps.
  const i32 most_stages = shape.is_asynchronous && is_few ? 3 : 2;
  const i32 least_stages = shape.is_asynchronous ? most_stages : 1;
  for (shape.row_warps = is_few ? 1 : 4; shape.row_warps > 0; shape.row_warps /= 2) {
    for (shape.stages = most_stages; shape.stages >= least_stages; --shape.stages) {
      for (shape.step = is_few ? 32 : 64; shape.step >= 32; shape.step /= 2) {
        if (fits(*atom, shape, device)) return shape;
      }
    }
  }
  return std::nullopt;
}

std::string objection(const Problem& problem, const CertifiedDevice& device) {
  if (!find_atom(problem, device)) {
    return format("it needs a matrix atom on registers for {}", dtype_name(problem.dtype));
  }
  return choose_shape(problem, device) ? "" : "the heads are too wide for it";
}

/// A few rows only stream their keys, which takes asynchronous copies to do through shared memory.
bool pays(const Problem& problem, const CertifiedDevice& device) {
  return problem.rows_per_key_head() > 4 ||
         (device.can(TN_CAN(ASYNC_COPY)) && problem.chunked.key && problem.chunked.value);
}

struct Variant {
  StagedShape shape;
  i64 most_resident;  ///< How many blocks of each compute unit the keys are split for.
  i64 least_steps;    ///< Of a split.

  std::string name() const { return format("warps{}", shape.warps()); }
};

/// Best first. A step of one or two sequences is bound by latency. It ends soonest in the shortest
/// splits, with several warps to share the loads and stores of each.
std::vector<Variant> rank_variants(const Problem& problem, const CertifiedDevice& device) {
  const StagedShape plain = choose_shape(problem, device).value();
  std::vector<Variant> ranked{{plain, 8, 2}};
  const i32 sharers = std::min(problem.arguments.value_width / 32, 4);
  if (sharers <= plain.warps() || problem.rows_per_key_head() > plain.warp_rows) return ranked;
  if (const auto shared = choose_shape(problem, device, sharers)) {
    const i64 tiles = problem.arguments.batch.sequences * problem.key_heads();
    const bool is_scarce = 8 * tiles <= device.info().compute_units;
    ranked.insert(is_scarce ? ranked.begin() : ranked.end(), {*shared, 2, 1});
  }
  return ranked;
}

Problem::Runner prepare(const Problem& problem, const CertifiedDevice& device) {
  const tn_atom& atom = *find_atom(problem, device);
  const auto [shape, most_resident, least_steps] =
      pick_variant(rank_variants(problem, device), &Variant::name);
  const i32 bytes = shared_bytes(atom, shape);
  const Kernel kernel =
      problem.load(device, "staged.kernel.cpp", "staged",
                   format("{}, tenon::kernels::attention::StagedShape{{{}, {}, {}, {}, {}, {}, {}, "
                          "{}, {}, {}}}, {}",
                          atom.type, shape.row_warps, shape.value_warps, shape.warp_rows,
                          shape.step, shape.stages, shape.key_width, shape.value_width,
                          shape.chunked, shape.is_padded, shape.is_asynchronous, bytes));

  const i64 resident = std::clamp<i64>(device.target().max_shared_bytes / bytes, 1, most_resident);
  const i64 room = resident * device.info().compute_units;
  const Tiling tiling = cut_into_tiles(problem, shape.rows(), room, least_steps * shape.step);
  const i64 threads = i64{shape.warps()} * atom.threads;
  return run_tiles(problem, device, kernel,
                   {.grid = device.fit_grid(tiling.count, threads),
                    .block = threads,
                    .shared_bytes = static_cast<u32>(bytes),
                    .starts_early = true},
                   tiling);
}

}  // namespace staging

const Candidate<Problem> staged{
    .name = "staged",
    .meaning =
        "Stages of shared memory, for f16 and bf16. Needs a matrix atom on registers, and uses "
        "asynchronous copies where it has them.",
    .objection = staging::objection,
    .pays = staging::pays,
    .prepare = staging::prepare};

}  // namespace tenon::kernels::attention
