/// \file
/// One part of one row as a thread sees it: a series of tiles.
#pragma once

#include <tenon/device.hpp>

#include "kernels/reduction/rows/team.kernel.hpp"
#include "kernels/reduction/rows/tile.kernel.hpp"

namespace tenon::kernels::rows {

template <Form form>
class Job {
 public:
  static constexpr Access access = form.access;
  static constexpr i32 width = form.width;
  static constexpr bool across = access == Access::across;
  /// How many rows the job has side by side, and so how many results.
  static constexpr i32 abreast = across ? width : 1;

  /// The whole vectors of short peeled rows are aligned in every operand.
  template <typename T>
  using Row = rows::Row<T, access == Access::peeled && form.is_short ? Access::aligned : access>;

  /// A number past the last gives an empty job, whose team only keeps the others company.
  TN_INLINE Job(const Walk& walk, const Team<access>& team, u64 number)
      : walk_{walk}, team_{team}, row_{number} {
    if (!form.is_short && walk.parts > 1) {
      part_ = number / walk.rows.count;
      row_ = number % walk.rows.count;
    }
    exists_ = number < static_cast<u64>(walk.jobs);
    const i64 left = form.is_short ? walk.part_length : walk.length - first();
    size_ = exists_ ? static_cast<i32>(min(left, i64{walk.part_length})) : 0;
    if constexpr (across) {
      const u64 vectors = walk.rows.extents[walk.rows.rank - 1];
      lanes_ = static_cast<i32>(min(walk.columns - i64(row_ % vectors) * width, i64{width}));
    }
  }

  TN_INLINE const Team<access>& team() const { return team_; }
  TN_INLINE i64 row_number() const { return row_; }
  TN_INLINE i64 part() const { return part_; }
  /// Where the part starts in its row, and how long it is.
  TN_INLINE i64 first() const { return part_ * walk_.part_length; }
  TN_INLINE i32 size() const { return size_; }
  TN_INLINE Phase phase() const { return form.is_short ? Phase::whole : walk_.phase; }
  TN_INLINE bool exists() const { return exists_; }
  TN_INLINE Mask<abreast> existing_rows() const { return first_lanes<abreast>(lanes_); }
  /// True in the one thread that should write the job's results.
  TN_INLINE bool leads() const { return exists_ && team_.member() == 0; }

  template <typename T>
  TN_INLINE T* origin(const Operand& operand) const {
    return static_cast<T*>(operand.origin) + offset_of(operand);
  }

  template <typename T>
  TN_INLINE Row<T> row(const Operand& operand) const {
    const i64 step = across ? operand.step : 1;
    const i64 offset = offset_of(operand) + first() * step;
    bool is_inside = access == Access::peeled;
    if constexpr (across) is_inside = lanes_ == width && step % width == 0;
    if constexpr (access == Access::ragged) {
      is_inside = offset - width >= operand.first && offset + size_ + width <= operand.end;
    }
    T* const start = static_cast<T*>(operand.origin) + offset;
    bool streams = walk_.streams != 0;
    if constexpr (across) {
      // Only whole, aligned cache lines stream: the job that would complete one comes too late.
      const u64 places = reinterpret_cast<u64>(start) | step * sizeof(T) | width * sizeof(T);
      streams &= places % cache_line_bytes == 0;
    }
    return {start, step, is_inside, streams};
  }

  /// A row that all jobs share, after `align_to`. Its first stride, unless it is 0, leads from copy
  /// to copy, of which number i starts i elements past an aligned address.
  template <typename T>
  TN_INLINE Row<T> repeated_row(const Operand& operand) const {
    return {static_cast<T*>(operand.origin) + first() + skew_ * operand.strides[0], 1};
  }

  /// Shifts the slots so that they are aligned in `row`. A core needs that only to stream.
  template <typename T>
  TN_INLINE void align_to(const Row<T>& row) {
    if constexpr (access == Access::aligned || across) return;
    if ((target::simd_bytes > 0 && !row.streams) || size_ == 0) return;
    skew_ = reinterpret_cast<u64>(row.start) / sizeof(T) % width;
  }

  /// Along rows, a team's members take neighbouring vectors.
  template <i32 vectors = tile_vectors>
  TN_INLINE Tile<access, width, vectors> tile(i32 number) const {
    const i32 vector = number * vectors * team_.members() + team_.member();
    const i32 spacing = team_.members() * stride;
    if constexpr (access == Access::peeled) {
      return {edges().head + vector * stride, spacing, edges().head + edges().body};
    }
    return {vector * stride - skew_, spacing, size_, lanes_};
  }

  TN_INLINE Edges edges() const {
    const i32 head = min(-skew_ & (width - 1), size_);
    return {team_.member(), team_.members(), head, (size_ - head) & -width, size_};
  }

  /// Calls `visit` with each tile. All the block's teams have equally many, so they may meet at a
  /// barrier in it. A core takes whole tiles, and single vectors at the edges; it never goes
  /// backwards, which its prefetcher would not follow. Peeled edges come first, out of order.
  /// A scalar thread that needs registers for more than the row may ask for fewer `vectors`,
  /// and a core for more.
  template <i32 vectors = tile_vectors, typename Visit>
  TN_INLINE void for_each_tile(Visit visit, bool may_go_backwards = false) const {
    if constexpr (access == Access::peeled) visit(edges());
    if constexpr (form.is_short) {
      visit(tile(0));
    } else if constexpr (target::runs_as_loops) {
      walk_on<vectors>(-skew_, visit);
    } else {
      const i32 tiles = walk_.tiles * (tile_vectors / vectors);
#pragma nounroll
      for (i32 done = 0; done < tiles; ++done) {
        visit(tile<vectors>(may_go_backwards ? tiles - 1 - done : done));
      }
    }
  }

  /// The same in any order. A core reads several stretches of a long row side by side, which keeps
  /// more of it on its way from memory.
  template <typename Visit>
  TN_INLINE void for_each_tile_unordered(Visit visit) const {
    if constexpr (target::runs_as_loops && !across) {
      constexpr i32 least_stretch = 1024;
      const i32 stretch = size_ / (tile_vectors * width) * width;
      if (stretch >= least_stretch) {
#pragma nounroll
        for (i32 at = 0; at < stretch; at += width) {
          visit(Tile<access, width, tile_vectors, true>{at, stretch});
        }
        return walk_on<tile_vectors>(tile_vectors * stretch, visit);
      }
    }
    for_each_tile(visit);
  }

  /// These two are for an operand that has one element for each part.
  template <typename T>
  TN_INLINE Simd<T, abreast> load_result(const Operand& operand) const {
    return detail::gather_lanes<abreast>(result<T>(operand), operand.lane_stride, lanes_, T{});
  }
  template <typename T>
  TN_INLINE void store_result(const Operand& operand, const Simd<T, abreast>& values) const {
    if (leads() && operand.origin != nullptr) {
      detail::store_lanes(result<T>(operand), operand.lane_stride, lanes_, values);
    }
  }

 private:
  /// How many elements of a row a vector covers.
  static constexpr i32 stride = width / abreast;

  /// A core's tiles from `start` on.
  template <i32 vectors>
  TN_INLINE void walk_on(i32 start, auto visit) const {
    const auto take_whole = [&]<i32 count>(i32& at) {
      const i32 last = lanes_ == abreast ? size_ - count * stride : -1;
#pragma nounroll
      for (; at >= 0 && at <= last; at += count * stride) {
        visit(Tile<access, width, count, true>{at, stride});
      }
    };
#pragma nounroll
    for (i32 at = start; at < size_; at += stride) {
      if constexpr (vectors > tile_vectors) take_whole.template operator()<vectors>(at);
      take_whole.template operator()<tile_vectors>(at);
      if (at < size_) visit(Tile<access, width, 1>{at, stride, size_, lanes_});
    }
  }

  TN_INLINE i64 offset_of(const Operand& operand) const {
    return form.is_short ? row_ * operand.strides[0] : walk_.rows.offset(row_, operand.strides);
  }

  template <typename T>
  TN_INLINE T* result(const Operand& operand) const {
    return origin<T>(operand) + part_ * operand.step;
  }

  const Walk& walk_;
  Team<access> team_;
  u64 row_;
  i64 part_ = 0;
  i32 size_;
  i32 lanes_ = 1;
  i32 skew_ = 0;
  bool exists_;
};

/// The number after that of a core's last job.
TN_INLINE i64 end_of_core_share(const Walk& walk) {
  return min(block_idx().x * walk.core_share + walk.core_share, walk.jobs);
}

/// Calls `visit` with each of the thread's jobs. A scalar thread has only one: whatever a loop over
/// several left unchanged would take up its registers.
template <Form form, typename Visit>
TN_INLINE void for_each_job(const Walk& walk, Visit visit) {
  const Team<form.access> team{walk};
  wait_for_earlier_work();
  let_later_work_start();
  if constexpr (target::runs_as_loops) {
#pragma nounroll
    for (i64 number = block_idx().x * walk.core_share; number < end_of_core_share(walk); ++number) {
      Job<form> job{walk, team, static_cast<u64>(number)};
      visit(job);
    }
    // Streaming stores are not ordered by whatever tells the host that the kernel has finished.
    if (walk.streams != 0) fence(Order::seq_cst, Scope::system);
  } else {
    const bool interleaves = form.access == Access::peeled && walk.interleaves != 0;
    const u64 block = interleaves
                          ? u64{u32(block_idx().x)} * u32(grid_dim().y) + u32(block_idx().y)
                          : u64{u32(block_idx().y)} * u32(grid_dim().x) + u32(block_idx().x);
    Job<form> job{walk, team, block * u32(team.teams()) + u32(team.index())};
    visit(job);
  }
}

/// Calls `visit(slot, values)` for each of the thread's vectors, in the order of the row if it
/// `is_ordered`.
template <typename T, bool is_ordered = true, Form form, typename Visit>
TN_INLINE void read_job(Job<form>& job, const Operand& operand, Visit visit) {
  const auto input = job.template row<T>(operand);
  job.align_to(input);
  const auto read = [&](const auto& tile) {
    const auto values = tile.load(input);
    tile.for_each_slot([&](i32 index, auto slot) {
      if constexpr (form.access == Access::across) {
        // In a wide matrix this is for the core's next jobs, and in a narrow one for this job.
        input.template prefetch<form.width>(slot.at, 2 * form.width);
      } else if (tile.spacing <= form.width) {
        // Stretches side by side are faster when left to the core's own prefetcher.
        input.prefetch(slot);
      }
      visit(slot, values[index]);
    });
  };
  if constexpr (is_ordered) {
    job.for_each_tile(read);
  } else {
    job.for_each_tile_unordered(read);
  }
}

}  // namespace tenon::kernels::rows
