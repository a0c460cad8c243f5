#include "kernels/reduction/rows/row_plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/support/names.hpp"
#include "kernels/movement/copy.hpp"
#include "kernels/registry/last_resort.hpp"

namespace tenon::kernels::rows {
namespace {

/// An ordinary store first reads its cache line. A streaming one does not, and pays for output that
/// would not stay in the cache anyway.
constexpr i64 streaming_bytes = 16 << 20;
/// The least that is worth waking a core for.
constexpr i64 core_share_bytes = 64 << 10;
constexpr i64 wide_matrix_columns = 256;

std::vector<View*> present(std::initializer_list<std::vector<View*>> lists) {
  std::vector<View*> views;
  for (const auto& list : lists) views.insert(views.end(), list.begin(), list.end());
  std::erase_if(views, [](const View* view) { return view->absent(); });
  return views;
}

i64 power_of_two_from(i64 least) { return static_cast<i64>(std::bit_ceil<u64>(least)); }

/// Whether each row starts on a multiple of `bytes`, given that the first does.
bool has_pitch_of(const View& view, i64 bytes) {
  const auto suits = [&](i64 stride) { return stride * i64(dtype_bytes(view.dtype)) % bytes == 0; };
  return std::all_of(view.strides.begin(), view.strides.end() - 1, suits);
}

}  // namespace

void fit_outer_axes(Staging& staging, const RowViews& views) {
  const std::vector all = present({views.reads, views.writes, views.lookups, views.results});
  const auto merge = [&] { merge_axes(all, 0, all.front()->rank() - 1); };
  merge();
  if (all.front()->rank() - 1 <= max_rank) return;
  for (View* view : present({views.reads, views.lookups})) staging.read(*view);
  for (View* view : present({views.writes, views.results})) staging.write(*view);
  merge();
}

RowSpace row_space(const View& view) {
  RowSpace space{.count = 1, .rank = view.rank() - 1};
  for (int axis = 0; axis < space.rank; ++axis) {
    space.count *= space.extents[axis] = view.extents[axis];
  }
  return space;
}

Operand operand_of(const View& view) {
  if (view.absent()) return {};
  Operand operand{.step = view.step(), .end = 1};
  std::copy(view.strides.begin(), view.strides.end() - 1, operand.strides);
  for (int axis = 0; axis < view.rank(); ++axis) {
    const i64 reach = (view.extents[axis] - 1) * view.strides[axis];
    (reach < 0 ? operand.first : operand.end) += reach;
  }
  return operand;
}

RowPlan::RowPlan(Sequence& sequence, Staging& staging, const RowViews& views, Work work,
                 tn_dtype total, bool may_cross)
    : sequence_{sequence} {
  fit_outer_axes(staging, views);
  choose_access(staging, views, may_cross);
  model_ = *views.reads.front();
  walk_ = {.rows = row_space(model_), .length = model_.length()};
  choose_width(views, work, total);
  choose_teams(work);
  choose_parts(work);
  choose_grid();
  is_short_ = is_short(views);
}

void RowPlan::choose_access(Staging& staging, const RowViews& views, bool may_cross) {
  const View& first = *views.reads.front();
  if (first.length() == 0) return;
  const int columns = first.rank() - 2;
  const auto crosses = [&](const View* view) { return view->strides[columns] == 1; };
  if (may_cross && (first.step() != 1 || first.length() == 1) &&
      std::ranges::all_of(present({views.reads, views.writes}), crosses)) {
    access_ = Access::across;
    return;
  }
  if (first.length() == 1) return;
  for (View* view : present({views.reads, views.repeats})) {
    if (view->step() != 1) staging.read(*view);
  }
  for (View* view : present({views.writes})) {
    if (view->step() != 1) staging.write(*view);
  }
}

int RowPlan::registers_in_vector(Work work) const {
  if (is_last_resort()) return 1;
  // Memory gives a few neighbouring cache lines much faster than as many that are far apart.
  if (access_ == Access::across) return model_.extents[model_.rank() - 2] >= 4 * width_ ? 4 : 1;
  // Each step of a search waits for the one before, which leaves time for a second register.
  return work == Work::search && model_.length() >= 64 * width_ ? 2 : 1;
}

void RowPlan::choose_width(const RowViews& views, Work work, tn_dtype total) {
  const int total_bytes = static_cast<int>(dtype_bytes(total));
  const int element_bytes = static_cast<int>(dtype_bytes(model_.dtype));
  const int register_bytes = static_cast<int>(sequence_.device().target().simd_bytes);
  // Scalar threads load 16 bytes at once, unless so many totals would not fit in their registers.
  const int room = access_ == Access::across ? 16 : 32;
  width_ = register_bytes > 0 ? register_bytes / total_bytes
                              : std::min(16 / element_bytes, room / total_bytes);
  if (register_bytes > 0) width_ *= registers_in_vector(work);
  const auto is_large = [&](const View* view) {
    return register_bytes > 0 && view->count() * element_bytes >= streaming_bytes;
  };
  if (access_ == Access::across) {
    walk_.streams = std::ranges::any_of(present({views.writes}), is_large);
    i64& columns = walk_.rows.extents[walk_.rows.rank - 1];
    walk_.columns = std::exchange(columns, ceil_div(columns, width_));
    walk_.rows.count = walk_.rows.count / walk_.columns * columns;
  } else if (register_bytes > 0) {
    // A row that shares cache lines with the next must be long, for its two ends not to matter.
    const i64 row_bytes = walk_.length * element_bytes;
    const auto streams = [&](const View* view) {
      return is_large(view) &&
             (row_bytes >= 4096 || (row_bytes % 64 == 0 && has_pitch_of(*view, 64)));
    };
    walk_.streams = !views.writes.empty() && streams(views.writes.front());
  } else {
    const auto is_aligned = [&](const View* view) {
      const u32 bytes = alignment_of(width_ * dtype_bytes(view->dtype));
      return view->alignment() >= bytes && has_pitch_of(*view, bytes);
    };
    if (walk_.length % width_ == 0 &&
        std::ranges::all_of(present({views.reads, views.writes, views.repeats}), is_aligned)) {
      access_ = Access::aligned;
    } else if (work == Work::normalize) {
      access_ = Access::peeled;
    }
  }
}

i64 RowPlan::vectors_for(i64 length) const {
  if (access_ == Access::across) return length;
  return access_ == Access::ragged ? ceil_div(length + width_ - 1, width_) : length / width_;
}

i64 RowPlan::largest_team(Work work, i64 wanted) const {
  if (work != Work::normalize) return looping_team_threads;
  if (walk_.rows.count < sequence_.device().info().compute_units) {
    return wanted <= max_team_threads ? max_team_threads : looping_team_threads;
  }
  // Two teams that take turns on a compute unit beat one that keeps its row in registers. A peeled
  // row would not stay there, and then more teams hide the wait for their edges.
  constexpr i64 half = max_team_threads / 2;
  return access_ == Access::peeled && wanted <= half ? looping_team_threads : half;
}

void RowPlan::choose_teams(Work work) {
  const tn_device_info& info = sequence_.device().info();
  i64 members = std::max<i64>(ceil_div(vectors_for(walk_.length), tile_vectors), 1);
  if (access_ == Access::peeled) members = std::max<i64>(members, least_peeling_members);
  if (sequence_.runs_as_loops()) {
    walk_.members = walk_.teams = 1;
  } else if (access_ == Access::across) {
    // Enough neighbouring teams to read whole cache lines.
    const i64 side_by_side = std::min<i64>(power_of_two_from(ceil_div(walk_.columns, width_)), 32);
    const i64 most = work == Work::scan ? 1 : usual_block_threads / side_by_side;
    walk_.members = std::min(power_of_two_from(members), most);
    walk_.teams = usual_block_threads / walk_.members;
    walk_.low_bits = std::countr_zero<u32>(walk_.teams);
  } else {
    if (work == Work::search && walk_.rows.count >= 64 * i64{info.compute_units}) {
      members = std::min(members, std::max<i64>(members / 4, 32));
    }
    const i64 most = std::min<i64>(largest_team(work, members), info.max_block_threads);
    members = ceil_div(members, ceil_div(members, most));
    const bool shares_block = members <= usual_block_threads / 2;
    const i64 unit = std::max<i64>(info.warp_size, 32);
    walk_.members = shares_block ? power_of_two_from(members) : ceil_div(members, unit) * unit;
    walk_.teams = shares_block ? usual_block_threads / walk_.members : 1;
    walk_.low_bits = std::bit_width<u32>(walk_.members - 1);
  }
}

void RowPlan::choose_parts(Work work) {
  const bool on_cores = sequence_.runs_as_loops();
  const i64 tile_length = i64{tile_vectors} * walk_.members * (width_ / abreast());
  const i64 tiles = ceil_div(walk_.length, tile_length);

  // Parts cost a reduction next to nothing, and other work a second reading of its input.
  const i64 units = sequence_.device().info().compute_units;
  const bool only_reads = work == Work::reduce || work == Work::search;
  const i64 busy = units * (on_cores ? 1 : 512) * (only_reads ? 4 : 1);
  const i64 threads = walk_.rows.count * walk_.members;
  const i64 least_tiles = on_cores ? core_share_bytes / (tile_vectors * width_ * 4) : 1;
  i64 parts = 1;
  if (threads < busy && tiles > 4) {
    parts = std::min(ceil_div(units * (on_cores ? 8 : 8192), threads), tiles / least_tiles);
  }
  // A core that walks down a wide matrix should come back to each page while it remembers it.
  if (on_cores && only_reads && walk_.columns >= wide_matrix_columns) {
    parts = std::max(parts, walk_.length / 64);
  }
  // Rounding errors grow with the length of one thread's sum.
  parts = std::max({parts, ceil_div(tiles, work == Work::reduce ? 256 : 8192), i64{1}});
  if (work == Work::normalize) {
    // Each part's team reads the statistics of all the parts, which must stay the lesser work.
    parts = std::clamp<i64>(std::sqrt(0.25 * tiles * walk_.members), 1, parts);
  }

  // One vector less leaves room for a ragged part's overhang.
  const i64 spare = access_ == Access::ragged && !on_cores ? width_ : 0;
  const i64 part_length = std::max(ceil_div(tiles, parts), i64{1}) * tile_length - spare;
  walk_.part_length = parts > 1 ? part_length : walk_.length;
  walk_.parts = parts > 1 ? ceil_div(walk_.length, part_length) : 1;
  walk_.tiles =
      std::max<i64>(ceil_div(vectors_for(walk_.part_length), tile_vectors * walk_.members), 1);
}

void RowPlan::choose_grid() {
  const CertifiedDevice& device = sequence_.device();
  walk_.jobs = walk_.rows.count * walk_.parts;
  if (sequence_.runs_as_loops()) {
    const i64 bytes = model_.count() * static_cast<i64>(dtype_bytes(model_.dtype));
    const i64 most = 8 * i64{device.info().compute_units};
    walk_.core_share = ceil_div(walk_.jobs, std::clamp<i64>(bytes / core_share_bytes, 1, most));
    shape_ = {.grid = ceil_div(walk_.jobs, walk_.core_share)};
  } else {
    const i64 threads = i64{walk_.teams} * walk_.members;
    const i64 blocks = ceil_div(walk_.jobs, walk_.teams);
    i64 lines = ceil_div(blocks, device.fit_grid(blocks, threads));
    // Rows that run at once should be aligned alike, to share one cached copy of their `repeats`.
    walk_.interleaves = access_ == Access::peeled && walk_.teams == 1 && walk_.parts == 1;
    if (walk_.interleaves != 0) lines = ceil_div(lines, width_) * width_;
    shape_ = {.grid = {ceil_div(blocks, lines), lines}, .block = threads, .starts_early = true};
  }
}

bool RowPlan::is_short(const RowViews& views) const {
  const auto is_aligned_alike = [&](const View* view) {
    return view->alignment() == full_alignment &&
           (view->strides[0] - model_.strides[0]) % width_ == 0;
  };
  if (access_ == Access::peeled &&
      (walk_.members > looping_team_threads ||
       !std::ranges::all_of(present({views.reads, views.writes}), is_aligned_alike))) {
    return false;
  }
  return !sequence_.runs_as_loops() && access_ != Access::across && walk_.rows.rank == 1 &&
         walk_.parts == 1 && walk_.tiles == 1;
}

Walk RowPlan::walk(Phase phase) const {
  Walk walk = walk_;
  walk.phase = phase;
  return walk;
}

Kernel RowPlan::kernel(const std::string& file, const std::string& name,
                       const std::string& first_arguments) const {
  constexpr const char* accesses[] = {"aligned", "ragged", "peeled", "across"};
  const std::string form = format("{0}::Form{{{0}::Access::{1}, {2}, {3}}}", "tenon::kernels::rows",
                                  accesses[static_cast<int>(access_)], width_, is_short_);
  return sequence_.device().kernel(
      file, format("tenon::kernels::rows::{}<{}, {}>", name, first_arguments, form));
}

Operand RowPlan::operand(const View& view) const {
  Operand operand = operand_of(view);
  if (access_ == Access::across) {
    i64& stride = operand.strides[walk_.rows.rank - 1];
    operand.lane_stride = std::exchange(stride, stride * width_);
  }
  return operand;
}

Operand RowPlan::repeated_operand(View& view) const {
  if (view.absent() || access_ != Access::peeled) return {};
  if (!is_short_ && walk_.rows.count < 4 * width_) return {};
  const i64 length = view.length();
  const i64 pitch = (ceil_div(length, width_) + 1) * width_;
  View copies = sequence_.scratch(view.dtype, {width_, pitch});
  copies.extents.back() = length;
  copies.strides.front() = pitch + 1;
  movement::add_copy(sequence_, copies, view.with_axis(0, width_));
  view = copies;
  return {.strides = {pitch + 1}};
}

View RowPlan::scratch_for_parts(tn_dtype dtype) const {
  Extents extents = model_.extents;
  extents.back() = walk_.parts;
  if (access_ != Access::across) return sequence_.scratch(dtype, extents);
  std::ranges::rotate(extents, extents.end() - 1);
  return sequence_.scratch(dtype, extents).with_last(0);
}

}  // namespace tenon::kernels::rows
