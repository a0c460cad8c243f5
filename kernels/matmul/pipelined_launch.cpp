#include "kernels/matmul/pipelined_launch.hpp"

#include <algorithm>

namespace tenon::kernels::matmul {
namespace {

constexpr std::uint32_t element_bytes = 2;

tn_tensor_map_info describe_map(tn_dtype dtype, const Lines& lines, std::uint32_t span,
                                std::uint32_t rows) {
  const auto unsign = [](std::int64_t value) { return static_cast<std::uint64_t>(value); };
  return {.dtype = dtype,
          .rank = 3,
          .swizzle_bytes = span,
          .extents = {unsign(lines.length), unsign(lines.count), unsign(lines.batch)},
          .stride_bytes = {element_bytes, unsign(lines.line_stride) * element_bytes,
                           unsign(lines.batch_stride) * element_bytes},
          .tile = {span / element_bytes, rows, 1}};
}

}  // namespace

PipelineLaunch::PipelineLaunch(const CertifiedDevice& certified, const PipelineVariant& variant,
                               const Problem& problem)
    : device{certified.device()},
      kernel{certified.kernel("kernels/matmul/pipelined.kernel.cpp", variant.kernel_name())} {
  const ProblemLines lines = lines_of(problem);
  work = divide_work(variant, problem, lines);
  const std::int32_t team = variant.shape.team.size();
  shape = {.grid = team,
           .block = variant.threads(),
           .shared_bytes = certified.target().max_shared_bytes,
           .cluster = team,
           .starts_early = true};
  const std::int32_t room =
      team > 1 ? kernel.count_resident_clusters(shape) : certified.info().compute_units;
  // No more teams than it takes to finish in the fewest waves, so that all waves are alike.
  const bool persistent = variant.shape.team.splits == 1;
  const std::int32_t waves = persistent ? ceil_div(work.grid.count(), std::max(room, 1)) : 1;
  shape.grid = ceil_div(work.grid.count(), waves) * team;

  const std::uint32_t warps = variant.matrix->threads / certified.info().warp_size;
  a = describe_map(problem.dtype, lines.a.mapped, operand_span, work.a.rows);
  b = describe_map(problem.dtype, lines.b.mapped, operand_span, work.b.rows);
  c = describe_map(problem.dtype, lines.c.mapped, result_span(variant.columns() * element_bytes),
                   variant.matrix->m / warps);
}

void PipelineLaunch::operator()(const Stream& stream, const Addresses& addresses) const {
  const auto map = [&](tn_tensor_map_info info, std::uint64_t address) {
    info.address = address;
    return device.encode_tensor_map(info);
  };
  stream.launch(kernel, shape, map(a, addresses.a), map(b, addresses.b), map(c, addresses.c), work);
}

}  // namespace tenon::kernels::matmul
