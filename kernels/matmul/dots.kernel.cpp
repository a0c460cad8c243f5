// A matmul in which one operand has few lines, such as a matrix times a vector. Reading the other
// is nearly all the work, so it is read once, where it is, and each result is a dot product.
#include "kernels/matmul/dots.kernel.hpp"

#include <tenon/device.hpp>

#include "kernels/matmul/packing.kernel.hpp"

namespace tenon::kernels::dots_matmul {

using packed_matmul::lanes;
using packed_matmul::load_widened;
using packed_matmul::Vector;

/// `size` neighbouring lines. The last one that exists stands in for any that do not.
template <typename T, int size>
struct Group {
  TN_INLINE Group(const T* matrix, const Lines& lines, i64 first)
      : count{min(lines.count - first, i64{size})} {
#pragma unroll
    for (int i = 0; i < size; ++i)
      line[i] = matrix + (first + min(i64{i}, count - 1)) * lines.stride;
  }

  i64 count;
  const T* line[size];
};

template <typename T, int few_lines>
TN_INLINE void multiply_groups(const Group<T, group_lines>& many, const Group<T, few_lines>& few,
                               T* results, const Job& job) {
  const auto for_each = [](auto visit) {
#pragma unroll
    for (int i = 0; i < group_lines; ++i) {
#pragma unroll
      for (int j = 0; j < few_lines; ++j) visit(i, j);
    }
  };
  Vector sums[group_lines][few_lines] = {};
  i64 k = 0;
  for (; k + lanes <= job.k; k += lanes) {
    for_each([&](int i, int j) {
      sums[i][j] += load_widened(many.line[i] + k) * load_widened(few.line[j] + k);
    });
  }
  f32 totals[group_lines][few_lines];
  for_each([&](int i, int j) { totals[i][j] = sums[i][j].sum(); });
#pragma nounroll
  for (; k < job.k; ++k) {
    for_each([&](int i, int j) {
      totals[i][j] += cast<f32>(many.line[i][k]) * cast<f32>(few.line[j][k]);
    });
  }
  for_each([&](int i, int j) {
    if (i >= many.count || j >= few.count) return;
    results[i * job.many.result_stride + j * job.few.result_stride] = cast<T>(totals[i][j]);
  });
}

/// Each block is one thread, and does whole tasks. The grid may be of any size.
template <typename T, int few_lines>
TN_KERNEL TN_LAUNCH_BOUNDS(1) void multiply(const T* many, const T* few, T* c, const Job& job) {
  const i64 tasks_per_matrix = ceil_div(job.many.count, job.task_lines);
  for (i64 task = block_idx().x; task < job.batch * tasks_per_matrix; task += grid_dim().x) {
    const i64 matrix = task / tasks_per_matrix;
    const i64 first = task % tasks_per_matrix * job.task_lines;
    for (i64 i = first; i < min(first + job.task_lines, job.many.count); i += group_lines) {
      for (i64 j = 0; j < job.few.count; j += few_lines) {
        multiply_groups<T, few_lines>({many + matrix * job.many.batch_stride, job.many, i},
                                      {few + matrix * job.few.batch_stride, job.few, j},
                                      c + matrix * job.result_batch_stride +
                                          i * job.many.result_stride + j * job.few.result_stride,
                                      job);
      }
    }
  }
}

}  // namespace tenon::kernels::dots_matmul
