/// \file
/// The pipelined candidate. Operands that do not suit a tensor map go through padded copies, which
/// cost far less than doing without the matrix units.
#include <algorithm>

#include "core/support/names.hpp"
#include "kernels/matmul/pipelined_launch.hpp"

namespace tenon::kernels::matmul {
namespace {

/// Coordinates and tile counts are 32 bits wide on the device, and may overshoot an edge.
constexpr std::int64_t max_count = std::int64_t{1} << 30;
/// Narrower than any tile.
constexpr std::int64_t least_tile = 16;

Hardware hardware_of(const CertifiedDevice& device) {
  return {device.atoms(), static_cast<std::int32_t>(device.info().compute_units)};
}

class Runner {
 public:
  Runner(const Problem& problem, const CertifiedDevice& device)
      : lines_{lines_of(problem)}, device_{&device} {
    for (const auto& [first_row, rows, variant] : plan_parts(hardware_of(device), problem)) {
      parts_.push_back({{device, variant, rows},
                        first_row * problem.a.row_stride * sizeof(u16),
                        first_row * lines_.c.mapped.line_stride * sizeof(u16)});
    }
    if (lines_.a.repacked || lines_.b.repacked || lines_.c.repacked) {
      repack_ = device.kernel("kernels/matmul/repack.kernel.cpp", "tenon::kernels::matmul::repack");
    }
  }

  void operator()(const Stream& stream, const Addresses& given) const {
    const Buffer<u16> a = scratch_for(stream, lines_.a);
    const Buffer<u16> b = scratch_for(stream, lines_.b);
    const Buffer<u16> c = scratch_for(stream, lines_.c);
    if (a) repack(stream, a.address(), lines_.a.mapped, given.a, lines_.a.given);
    if (b) repack(stream, b.address(), lines_.b.mapped, given.b, lines_.b.given);
    const Addresses mapped{a ? a.address() : given.a, b ? b.address() : given.b,
                           c ? c.address() : given.c};
    for (const auto& [multiply, a_offset, c_offset] : parts_) {
      multiply(stream, {mapped.a + a_offset, mapped.b, mapped.c + c_offset});
    }
    if (c) repack(stream, given.c, lines_.c.given, c.address(), lines_.c.mapped);
  }

 private:
  struct Part {
    PipelineLaunch multiply;
    std::uint64_t a_offset, c_offset;  ///< In bytes.
  };

  /// Null for an operand that is used where it lies.
  static Buffer<u16> scratch_for(const Stream& stream, const OperandLines& operand) {
    if (!operand.repacked) return {};
    return stream.allocate<u16>(operand.mapped.batch * operand.mapped.batch_stride);
  }

  void repack(const Stream& stream, std::uint64_t to, const Lines& into, std::uint64_t from,
              const Lines& out_of) const {
    const std::int64_t warp_size = device_->info().warp_size;
    const std::int64_t line_runs = ceil_div(into.length, repack_lane_elements * warp_size);
    const std::int64_t threads = line_runs * into.count * into.batch * warp_size;
    const std::int64_t blocks =
        device_->fit_grid(ceil_div(threads, repack_threads), repack_threads);
    stream.launch(repack_, {.grid = blocks, .block = repack_threads}, reinterpret_cast<u16*>(to),
                  into, reinterpret_cast<const u16*>(from), out_of);
  }

  ProblemLines lines_;
  std::vector<Part> parts_;
  const CertifiedDevice* device_;
  Kernel repack_;
};

std::string objection(const Problem& problem, const CertifiedDevice& device) {
  if (dtype_bytes(problem.dtype) != 2) return "it multiplies only f16 and bf16";
  const ProblemLines lines = lines_of(problem);
  if (pipeline_variants(hardware_of(device), problem.dtype, lines.a.major, lines.b.major).empty()) {
    return format("it needs a bulk-copy atom, and an asynchronous matrix atom for {}",
                  dtype_name(problem.dtype));
  }
  const double tiles = static_cast<double>(problem.batch) * ceil_div(problem.m, least_tile) *
                       ceil_div(problem.n, least_tile);
  if (std::max({problem.m, problem.n, problem.k}) > max_count || tiles > max_count) {
    return "it counts extents and tiles only up to 2^30";
  }
  return "";
}

/// Copies are launches of their own, and pad each line: a small product does better without them.
bool pays(const Problem& problem, const CertifiedDevice& /*device*/) {
  const ProblemLines lines = lines_of(problem);
  if (!lines.a.repacked && !lines.b.repacked && !lines.c.repacked) return true;
  return problem.k >= 64 && std::max(problem.m, problem.n) >= 64;
}

}  // namespace

const Candidate<Problem> pipelined{
    .name = "pipelined",
    .meaning =
        "Persistent producer and consumer warps, for f16 and bf16. Needs a bulk-copy atom and an "
        "asynchronous matrix atom, and uses clusters where it has them.",
    .objection = objection,
    .pays = pays,
    .prepare = [](const Problem& problem, const CertifiedDevice& device) -> Problem::Runner {
      return Runner{problem, device};
    }};

}  // namespace tenon::kernels::matmul
