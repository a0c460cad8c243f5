#include <algorithm>
#include <array>

#include "core/support/names.hpp"
#include "kernels/matmul/portable.kernel.hpp"
#include "kernels/matmul/problem.hpp"
#include "kernels/registry/dtypes.hpp"
#include "kernels/registry/operation.hpp"

namespace tenon::kernels::matmul {
namespace {

using namespace portable_matmul;

/// `share` is the side of the square of results that one thread sums.
i64 count_tiles(const Problem& problem, int share) {
  return problem.batch * ceil_div(problem.m, thread_rows * share) *
         ceil_div(problem.n, thread_columns * share);
}

/// Larger tiles read less for each product, but waste more at the edges and leave units idle.
int choose_share(const Problem& problem, const CertifiedDevice& device) {
  const auto estimate_time = [&](int share) {
    const i64 rounds =
        ceil_div(count_tiles(problem, share), std::max(device.info().compute_units, 1U));
    // For each step of k: the products, the reads from shared memory, and the loop's own cost.
    return static_cast<double>(rounds) * (share * share + 4 * share + 4);
  };
  // Tiles of 8-byte elements at the largest share would not fit in 16 KiB.
  const int largest = dtype_bytes(problem.dtype) == 8 ? 4 : 8;
  return std::ranges::min({1, 4, largest}, {}, estimate_time);
}

std::string objection(const Problem& problem, const CertifiedDevice& device) {
  return problem.dtype == TN_DTYPE_F64 && !device.can(TN_CAN(F64)) ? "it needs f64" : "";
}

Problem::Runner prepare(const Problem& problem, const CertifiedDevice& device) {
  const int share = choose_share(problem, device);
  Kernel kernel = device.kernel("kernels/matmul/portable.kernel.cpp",
                                format("tenon::kernels::portable_matmul::multiply<{}, {}, {}>",
                                       device_type(without_sign(problem.dtype)),
                                       device_type(accumulator_for(problem.dtype)), share));
  const LaunchShape shape{.grid = device.fit_grid(count_tiles(problem, share), threads),
                          .block = threads};
  const Sizes sizes{problem.batch,
                    problem.m,
                    problem.n,
                    problem.k,
                    {problem.a.batch_stride, problem.a.row_stride, problem.a.column_stride},
                    {problem.b.batch_stride, problem.b.column_stride, problem.b.row_stride},
                    {problem.c.batch_stride, problem.c.row_stride, problem.c.column_stride}};
  return [kernel = std::move(kernel), shape, sizes](const Stream& stream, const Addresses& at) {
    stream.launch_with(kernel, shape,
                       std::array<tn_argument, 4>{pointer_argument(at.a), pointer_argument(at.b),
                                                  pointer_argument(at.c), Argument{sizes}});
  };
}

}  // namespace

const Candidate<Problem> portable{
    .name = "portable",
    .meaning = "Tiles in shared memory, for every type, layout and device.",
    .objection = objection,
    .prepare = prepare,
};

}  // namespace tenon::kernels::matmul
