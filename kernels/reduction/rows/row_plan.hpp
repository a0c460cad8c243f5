/// \file
/// Shares rows out among a device's threads.
#pragma once

#include <string>

#include "kernels/movement/staging.hpp"
#include "kernels/reduction/rows/walk.kernel.hpp"

namespace tenon::kernels::rows {

/// Views that agree in all axes but the last. A plan rearranges them in place.
struct RowViews {
  std::vector<View*> reads;    ///< Whole rows. The first is never absent.
  std::vector<View*> writes;   ///< Whole rows.
  std::vector<View*> lookups;  ///< Read here and there, through any strides.
  std::vector<View*> results;  ///< Written here and there, through any strides.
  std::vector<View*> repeats;  ///< Of rank 1: a whole row that is read with each of the others.
};

/// Merges the outer axes, and stages the views if more than `max_rank` are left.
void fit_outer_axes(Staging& staging, const RowViews& views);
/// For views that have been fitted.
RowSpace row_space(const View& view);
Operand operand_of(const View& view);

/// A search is a reduction whose results are costly to combine.
enum class Work { reduce, search, scan, normalize };

class RowPlan {
 public:
  /// Stages those whole rows that vectors cannot walk. `total` is the type that the kernel computes
  /// in. Without `may_cross`, the access is never `Access::across`.
  RowPlan(Sequence& sequence, Staging& staging, const RowViews& views, Work work, tn_dtype total,
          bool may_cross = true);

  Walk walk(Phase phase = Phase::whole) const;
  const LaunchShape& shape() const { return shape_; }
  /// The kernel `name`, whose last template argument is the `Form`.
  Kernel kernel(const std::string& file, const std::string& name,
                const std::string& first_arguments) const;
  Operand operand(const View& view) const;
  /// Scratch whose rows have one element for each part.
  View scratch_for_parts(tn_dtype dtype) const;
  /// For one of the `repeats`. With peeled rows, unless they are few and long, `view` is replaced
  /// by a copy for each alignment, so that its vectors are aligned as theirs are.
  Operand repeated_operand(View& view) const;
  /// How many rows a job has side by side.
  int abreast() const { return access_ == Access::across ? width_ : 1; }

 private:
  void choose_access(Staging& staging, const RowViews& views, bool may_cross);
  /// For a core, while `width_` is that of one register.
  int registers_in_vector(Work work) const;
  void choose_width(const RowViews& views, Work work, tn_dtype total);
  /// For a row that would be one tile for so many threads.
  std::int64_t largest_team(Work work, std::int64_t wanted) const;
  void choose_teams(Work work);
  void choose_parts(Work work);
  void choose_grid();
  bool is_short(const RowViews& views) const;
  /// How many vectors cover that many elements of a row.
  std::int64_t vectors_for(std::int64_t length) const;

  Sequence& sequence_;
  View model_;
  Access access_ = Access::ragged;
  int width_ = 1;
  bool is_short_ = false;
  Walk walk_{};
  LaunchShape shape_;
};

}  // namespace tenon::kernels::rows
