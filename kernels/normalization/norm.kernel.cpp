// layer_norm, rms_norm and group_norm.
#include "kernels/normalization/passes.kernel.hpp"
#include "kernels/normalization/weights.kernel.hpp"

namespace tenon::kernels::rows {

/// `Statistics` is `Moments` or `Squares`, and `Weights` `ElementWeights` or `ChannelWeights`. If
/// `fused`, the residual is added first, and the sum is rounded as if it had been stored.
template <template <typename, i32> class Statistics, template <typename, Given, Form> class Weights,
          Given given, bool fused, typename T, typename Weight, Form form>
TN_KERNEL TN_LAUNCH_BOUNDS(most_threads(form), least_blocks(form)) void norm(const NormJob& work,
                                                                             Widened<T> eps) {
  using Total = Widened<T>;
  using Joint = Statistics<Total, 1>;
  const Walk& walk = work.normalize.walk;
  // `for_each_job` does this only after its wait. What follows a norm is mostly a product, which
  // gains by setting itself up sooner. A long chain of small kernels that all did so would lose.
  let_later_work_start();
  for_each_job<form>(walk, [&](Job<form>& job) {
    const auto input = job.template row<T>(work.normalize.input);
    const auto residual = job.template row<T>(work.residual);
    const auto out = job.template row<T>(work.normalize.out);
    auto sum = job.template row<T>(work.sum);
    sum.streams = false;  // It may be aligned otherwise than `out`.
    job.align_to(out);
    const Weights<Weight, given, form> weights{work, job};

    const auto load = [&](const auto& tile, bool is_final) {
      fetch_next_row(walk, job, work.normalize.input, input, tile, is_final);
      auto values = tile.load(input);
      if constexpr (fused) {
        fetch_next_row(walk, job, work.residual, residual, tile, is_final);
        const auto added = tile.load(residual);
        tile.for_each_slot([&](i32 index, auto slot) {
          values[index] += added[index];
          if (is_final && work.sum.origin != nullptr) sum.store(slot, values[index]);
        });
      }
      return values.map([](auto vector) { return to_total<Total>(vector); });
    };
    const auto finish = [&]<typename Lanes>(const Joint& joint, const Lanes& centre) {
      const Total share = reciprocal_for<T>(static_cast<Total>(walk.length));
      Total remainder = 0;
      if constexpr (Joint::has_centre) remainder = joint.sum[0] * share;
      const Total variance = joint.squares[0] * share - remainder * remainder;
      const Total rstd = rsqrt_for<T>((variance < 0 ? 0 : variance) + eps);
      if (job.part() == 0) {
        job.store_result(work.mean, joint.centre + remainder);
        job.store_result(work.rstd, Simd<Total, 1>{rstd});
      }
      if constexpr (!Joint::has_centre) return Affine<Lanes>{rstd, -0.0F};
      return Affine<Lanes>{rstd, (centre - joint.centre[0] - remainder) * rstd};
    };
    const auto fetch = [&](auto slot) { return weights.load(slot); };
    const auto store = [&](auto slot, const auto& values, const auto& fetched) {
      const auto& [weight, bias] = fetched;
      out.store(slot, cast<T>(values * to_total<Total>(weight) + to_total<Total>(bias)));
    };
    normalize<Joint>(work.normalize, job, load, finish, fetch, store);
  });
}

}  // namespace tenon::kernels::rows
