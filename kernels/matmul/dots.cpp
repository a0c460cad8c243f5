#include <algorithm>
#include <array>

#include "kernels/matmul/dots.kernel.hpp"
#include "kernels/matmul/problem.hpp"
#include "kernels/registry/dtypes.hpp"
#include "kernels/registry/operation.hpp"

namespace tenon::kernels::matmul {
namespace {

using namespace dots_matmul;

/// Multiply-adds that are worth handing to another core.
constexpr i64 task_products = 1 << 16;

std::string objection(const Problem& problem, const CertifiedDevice& device) {
  if (device.target().simd_bytes == 0 || device.target().execution != TN_EXECUTION_LOOPS) {
    return "it needs cores with vector registers";
  }
  if (problem.dtype != TN_DTYPE_F32 && problem.dtype != TN_DTYPE_F16 &&
      problem.dtype != TN_DTYPE_BF16) {
    return "it needs f32, f16 or bf16";
  }
  const bool dense = problem.a.column_stride == 1 && problem.b.row_stride == 1;
  return dense ? "" : "it needs both inputs dense along k";
}

/// Packing pays once enough lines share it, and so do sums too short to hide adding up the lanes.
bool pays(const Problem& problem, const CertifiedDevice& /*device*/) {
  const i64 few = std::min(problem.m, problem.n);
  return few <= 16 && problem.k >= 16 * few;
}

Problem::Runner prepare(const Problem& problem, const CertifiedDevice& device) {
  const Lines rows{problem.m, problem.a.batch_stride, problem.a.row_stride, problem.c.row_stride};
  const Lines columns{problem.n, problem.b.batch_stride, problem.b.column_stride,
                      problem.c.column_stride};
  const bool few_rows = problem.m < problem.n;
  Job job{.batch = problem.batch,
          .k = problem.k,
          .many = few_rows ? columns : rows,
          .few = few_rows ? rows : columns,
          .result_batch_stride = problem.c.batch_stride};
  job.task_lines = ceil_div(task_products, group_lines * job.few.count * job.k) * group_lines;

  const i64 tasks = job.batch * ceil_div(job.many.count, job.task_lines);
  const LaunchShape shape{.grid = device.fit_grid(tasks, 1)};
  Kernel kernel = device.kernel("kernels/matmul/dots.kernel.cpp",
                                format("tenon::kernels::dots_matmul::multiply<{}, {}>",
                                       device_type(problem.dtype), job.few.count == 1 ? 1 : 3));
  return [kernel = std::move(kernel), shape, job, few_rows](const Stream& stream,
                                                            const Addresses& at) {
    const u64 many = few_rows ? at.b : at.a;
    const u64 few = few_rows ? at.a : at.b;
    stream.launch_with(kernel, shape,
                       std::array<tn_argument, 4>{pointer_argument(many), pointer_argument(few),
                                                  pointer_argument(at.c), Argument{job}});
  };
}

}  // namespace

const Candidate<Problem> dots{
    .name = "dots",
    .meaning =
        "Dot products, for a result with few rows or columns on cores with vectors. It needs f32, "
        "f16 or bf16 inputs that are both dense along k.",
    .objection = objection,
    .pays = pays,
    .prepare = prepare,
};

}  // namespace tenon::kernels::matmul
