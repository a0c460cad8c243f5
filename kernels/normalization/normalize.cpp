#include "kernels/normalization/normalize.hpp"

#include "core/support/names.hpp"
#include "kernels/normalization/normalize.kernel.hpp"
#include "kernels/reduction/rows/row_plan.hpp"
#include "kernels/registry/dtypes.hpp"
#include "kernels/registry/last_resort.hpp"

namespace tenon::kernels::rows {
namespace {

/// Calls `launch(job, parts)` for each launch that the plan takes.
template <typename Launch>
void add_phases(Sequence& sequence, const RowPlan& plan, tn_dtype total, const View& input,
                const View& out, const Launch& launch) {
  const Walk walk = plan.walk();
  const auto job = [&](Phase phase) {
    return NormalizeJob{plan.walk(phase), plan.operand(input), plan.operand(out), nullptr};
  };
  if (walk.parts == 1) return launch(job(Phase::whole), View{});
  const View parts =
      sequence.scratch(total, {walk.rows.count, walk.parts, statistics_totals, plan.abreast()});
  launch(job(Phase::measure), parts);
  launch(job(Phase::write), parts);
}

/// The shared memory in which a core can keep a row of `total`, or 0 if it should not.
u32 cached_row_bytes(const Sequence& sequence, const RowPlan& plan, tn_dtype total) {
  constexpr u32 most_bytes = 512 << 10;
  const CertifiedDevice& device = sequence.device();
  const u64 bytes = plan.walk().length * dtype_bytes(total);
  const bool suits = sequence.runs_as_loops() && device.target().simd_bytes > 0 &&
                     plan.walk().columns == 0 && plan.walk().parts == 1 && !is_last_resort();
  return suits && bytes <= std::min(most_bytes, device.info().max_shared_bytes) ? bytes : 0;
}

}  // namespace

void add_softmax(Sequence& sequence, View input, View out, bool logarithmic) {
  const tn_dtype total = accumulator_for(out.dtype);
  Staging staging{sequence};
  const RowPlan plan{
      sequence, staging, {.reads = {&input}, .writes = {&out}}, Work::normalize, total};
  LaunchShape shape = plan.shape();
  shape.shared_bytes = logarithmic ? 0 : cached_row_bytes(sequence, plan, total);
  const std::string types = format("{}, {}", device_type(input.dtype), device_type(out.dtype));
  const Kernel kernel =
      shape.shared_bytes > 0
          ? plan.kernel("kernels/normalization/cached_softmax.kernel.cpp", "cached_softmax", types)
          : plan.kernel("kernels/normalization/softmax.kernel.cpp", "softmax",
                        format("{}, {}", logarithmic, types));
  add_phases(sequence, plan, total, input, out, [&](const NormalizeJob& job, const View& parts) {
    sequence.launch(kernel, shape, job,
                    {{job.input.origin, input}, {job.out.origin, out}, {job.parts, parts}});
  });
  staging.finish();
}

void add_norm(Sequence& sequence, Norm norm) {
  const bool has_channels = norm.channel_length > 0;
  RowViews views{.reads = {&norm.input, &norm.residual},
                 .writes = {&norm.out, &norm.sum},
                 .results = {&norm.mean, &norm.rstd}};
  for (View* weights : {&norm.weight, &norm.bias}) {
    (has_channels ? views.lookups : views.repeats).push_back(weights);
  }
  const tn_dtype total = accumulator_for(norm.input.dtype);
  Staging staging{sequence};
  const RowPlan plan{sequence, staging, views, Work::normalize, total, /*may_cross=*/false};

  const auto operand = [&](View& view) {
    return has_channels ? plan.operand(view) : plan.repeated_operand(view);
  };
  const Operand weight = operand(norm.weight);
  const Operand bias = operand(norm.bias);
  const bool has_copies = !has_channels && (weight.strides[0] | bias.strides[0]) != 0;
  const std::string given =
      format("Given{{{}, {}, {}}}", !norm.weight.absent(), !norm.bias.absent(), has_copies);
  const View& weights = norm.weight.absent() ? norm.bias : norm.weight;
  const Kernel kernel =
      plan.kernel("kernels/normalization/norm.kernel.cpp", "norm",
                  format("{0}::{1}, {0}::{2}, {0}::{3}, {4}, {5}, {6}", "tenon::kernels::rows",
                         norm.is_centred ? "Moments" : "Squares",
                         has_channels ? "ChannelWeights" : "ElementWeights", given,
                         !norm.residual.absent(), device_type(norm.input.dtype),
                         device_type((weights.absent() ? norm.input : weights).dtype)));
  const auto launch = [&](const NormalizeJob& phase, const View& parts, auto eps) {
    const NormJob job{
        phase, plan.operand(norm.residual), plan.operand(norm.sum),  weight,
        bias,  plan.operand(norm.mean),     plan.operand(norm.rstd), norm.channel_length};
    sequence.launch(kernel, plan.shape(), job,
                    {{job.normalize.input.origin, norm.input},
                     {job.normalize.out.origin, norm.out},
                     {job.normalize.parts, parts},
                     {job.residual.origin, norm.residual},
                     {job.sum.origin, norm.sum},
                     {job.weight.origin, norm.weight},
                     {job.bias.origin, norm.bias},
                     {job.mean.origin, norm.mean},
                     {job.rstd.origin, norm.rstd}},
                    eps);
  };
  add_phases(sequence, plan, total, norm.input, norm.out,
             [&](const NormalizeJob& phase, const View& parts) {
               if (total == TN_DTYPE_F64) return launch(phase, parts, norm.eps);
               launch(phase, parts, static_cast<f32>(norm.eps));
             });
  staging.finish();
}

}  // namespace tenon::kernels::rows
