#include "kernels/matmul/fusion.hpp"

#include "kernels/registry/dtypes.hpp"

namespace tenon::kernels::matmul {
namespace {

const char* step_of(i64 stride) {
  if (stride == 0) return "Step::none";
  return stride == 1 ? "Step::one" : "Step::any";
}

}  // namespace

std::string fusion_source(const Problem& problem) {
  const Fusion& fusion = problem.fusion;
  // Integers wrap to the same bits with or without a sign, so both share a kernel.
  const bool wraps = category_of(problem.dtype) == Category::integer;
  const auto type = [&](tn_dtype dtype) {
    return device_type(wraps ? without_sign(dtype) : dtype);
  };

  std::string members;
  std::string reads;
  std::string names;
  int by_column = 0;
  int by_element = 0;
  for (std::size_t index = 0; const auto& [name, dtype, operand] : fusion.inputs) {
    members += format("{} {}; ", type(dtype), name);
    reads += format("read_input<{}, {}, {}>(results.inputs[{}], at), ", type(dtype),
                    step_of(operand.row_stride), step_of(operand.column_stride), index++);
    names += format("const Sum {0} = cast<Sum>(inputs.{0});\n", name);
    if (operand.column_stride != 0) ++(operand.row_stride == 0 ? by_column : by_element);
  }
  if (fusion.gated) {
    names +=
        format("const Sum gate = [&](Sum sum) {{ return {}; }}(paired);\n", fusion.gate_expression);
  }
  return format(R"(
namespace tenon::kernels::matmul {{
struct Fused {{
  using Sum = {};
  using Result = {};
  static constexpr bool is_plain = {}, is_gated = {};
  static constexpr int inputs_by_column = {}, inputs_by_element = {};
  struct Inputs {{ {}}};
  TN_INLINE static Inputs read(const Results& results, Element at) {{ return {{{}}}; }}
  TN_INLINE static Sum apply(const Results& results, Element at, Sum sum) {{
    return combine(results, read(results, at), sum, 0);
  }}
  TN_INLINE static Sum combine(const Results& results, Inputs inputs, Sum sum, Sum paired) {{
    const Sum alpha = read_scalar<Sum>(results.alpha), beta = read_scalar<Sum>(results.beta);
    {}return static_cast<Sum>((
#line 1 "epilogue"
{}
    ));
  }}
}};
}}
)",
                device_type(accumulator_for(problem.dtype)), type(problem.c_dtype),
                fusion.is_plain(), fusion.gated, by_column, by_element, members, reads, names,
                fusion.expression);
}

Results results_at(const Problem& problem, const Addresses& at) {
  Results results{.c = place(problem.c, at.c),
                  .batch = problem.batch,
                  .m = problem.m,
                  .n = problem.n,
                  .groups = at.groups,
                  .alpha = problem.fusion.alpha,
                  .beta = problem.fusion.beta};
  for (std::size_t index = 0; index < problem.fusion.inputs.size(); ++index) {
    results.inputs[index] = place(problem.fusion.inputs[index].operand, at.inputs[index]);
  }
  return results;
}

i64 count_row_tiles(const Problem& problem, i64 tile_rows) {
  return problem.grouped ? problem.m / tile_rows + problem.batch
                         : problem.batch * ceil_div(problem.m, tile_rows);
}

}  // namespace tenon::kernels::matmul
