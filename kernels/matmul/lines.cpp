#include "kernels/matmul/lines.hpp"

#include <cstdlib>

#include "core/support/names.hpp"

namespace tenon::kernels::matmul {
namespace {

/// What tensor_map.h asks of addresses and strides.
constexpr std::int64_t map_alignment = 16;
/// A copy's lines start on cache lines, which the engine reads fastest.
constexpr std::int64_t padded_alignment = 128;

struct Axis {
  std::int64_t extent, stride;
};

class LineFinder {
 public:
  explicit LineFinder(const Problem& problem)
      : batch_{problem.batch}, element_bytes_{static_cast<int>(dtype_bytes(problem.dtype))} {}

  OperandLines input(const Operand& operand, Axis outer, Axis k) const {
    const OperandLines along_k = lines(operand, k, outer, Major::k);
    const OperandLines along_outer = lines(operand, outer, k, Major::mn);
    if (along_k.repacked != along_outer.repacked) return along_k.repacked ? along_outer : along_k;
    if (k.extent == 1 || outer.extent == 1) return k.extent == 1 ? along_outer : along_k;
    return std::abs(k.stride) <= std::abs(outer.stride) ? along_k : along_outer;
  }

  /// A store may spill into the rest of a line's last 16 bytes, which only a copy has to spare.
  OperandLines output(const Operand& operand, Axis m, Axis n) const {
    return lines(operand, n, m, Major::mn, n.extent * element_bytes_ % map_alignment == 0);
  }

 private:
  OperandLines lines(const Operand& operand, Axis along, Axis across, Major major,
                     bool may_suit = true) const {
    const std::int64_t batch = operand.batch_stride == 0 ? 1 : batch_;
    const std::int64_t unit = padded_alignment / element_bytes_;
    const std::int64_t pitch = ceil_div(along.extent, unit) * unit;
    const Lines padded{along.extent, across.extent, batch, 1, pitch, pitch * across.extent};

    // The stride of an axis of extent 1 is never used, so it may as well suit.
    Lines given = padded;
    if (given.length > 1) given.step = along.stride;
    if (given.count > 1) given.line_stride = across.stride;
    if (given.batch > 1) given.batch_stride = operand.batch_stride;
    const bool suits = may_suit && operand.alignment % map_alignment == 0 && given.step == 1 &&
                       suits_map(given.line_stride) && suits_map(given.batch_stride);
    return {given, suits ? given : padded, !suits, major};
  }

  bool suits_map(std::int64_t stride) const {
    return stride > 0 && stride * element_bytes_ % map_alignment == 0;
  }

  std::int64_t batch_;
  int element_bytes_;
};

}  // namespace

ProblemLines lines_of(const Problem& problem) {
  const LineFinder finder{problem};
  const Operand& a = problem.a;
  const Operand& b = problem.b;
  const Operand& c = problem.c;
  return {finder.input(a, {problem.m, a.row_stride}, {problem.k, a.column_stride}),
          finder.input(b, {problem.n, b.column_stride}, {problem.k, b.row_stride}),
          finder.output(c, {problem.m, c.row_stride}, {problem.n, c.column_stride})};
}

}  // namespace tenon::kernels::matmul
