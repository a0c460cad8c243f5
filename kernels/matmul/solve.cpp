#include "kernels/matmul/solve.hpp"

#include "kernels/matmul/copies.hpp"
#include "kernels/registry/dtypes.hpp"
#include "kernels/registry/operation.hpp"

namespace tenon::kernels::matmul {
namespace {

constexpr const Candidate<Problem>* candidates[] = {&pipelined, &tensor_memory, &dots,    &axpys,
                                                    &staged,    &packed,        &portable};

/// These alone are asked about gates, fp8 and quantized weights.
constexpr const Candidate<Problem>* specialists[] = {&pipelined, &dots, &staged};

/// The gates go to `c`, where the product of the other columns finds them.
Solution in_two_passes(const Problem& problem, std::string_view requested,
                       const CertifiedDevice& device) {
  Problem gates = problem;
  gates.fusion.gated = false;
  gates.fusion.expression = problem.fusion.gate_expression;
  Problem sums = problem;
  sums.b = aligned_for_parts(problem, 0, problem.n).b;
  sums.fusion.gated = false;
  sums.fusion.inputs.push_back({"gate", problem.c_dtype, problem.c});

  const Solution first = solve(gates, requested, device);
  const Solution second = solve(sums, requested, device);
  return {second.candidate, [first, second, gates, slot = problem.fusion.inputs.size()](
                                const Stream& stream, Addresses at) {
            first.run(stream, at);
            const Addresses later = advanced(gates, at, {.column = gates.n});
            at.b = later.b;
            at.scales = later.scales;
            at.zero_points = later.zero_points;
            at.inputs[slot] = at.c;
            second.run(stream, at);
          }};
}

/// Weights take the type of `a`. fp8 becomes bf16, which holds all its values.
Solution widened(const Problem& problem, std::string_view requested,
                 const CertifiedDevice& device) {
  const Copies copies =
      problem.weights.bits != 0 ? Copies{.b = problem.dtype} : Copies{TN_DTYPE_BF16, TN_DTYPE_BF16};
  if (problem.k == 0) {
    return solve(on_copies(problem, copies, {problem.batch, problem.m, problem.n}), "", device);
  }
  Solution whole{};
  whole.run = through_copies(problem, copies, device, [&](const Problem& slab) {
    Solution part = solve(slab, requested, device);
    if (whole.candidate == nullptr) whole.candidate = part.candidate;
    return std::move(part.run);
  });
  return whole;
}

}  // namespace

Solution solve(const Problem& problem, std::string_view requested, const CertifiedDevice& device) {
  if (!problem.fusion.gated && !is_narrow(problem)) {
    // An empty sum is not worth a case in every tuned kernel.
    const auto& chosen =
        choose<Problem>(candidates, problem.k == 0 ? portable.name : requested, problem, device);
    return {chosen.name, chosen.prepare(problem, device)};
  }
  for (const Candidate<Problem>* candidate : specialists) {
    if (problem.k == 0 || !candidate->objection(problem, device).empty()) continue;
    if (requested.empty() ? candidate->pays(problem, device) : requested == candidate->name) {
      return {candidate->name, candidate->prepare(problem, device)};
    }
  }
  return (problem.fusion.gated ? in_two_passes : widened)(problem, requested, device);
}

std::vector<tn_candidate_info> describe_candidates() { return describe<Problem>(candidates); }

}  // namespace tenon::kernels::matmul
