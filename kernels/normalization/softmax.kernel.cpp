#include "kernels/normalization/passes.kernel.hpp"

namespace tenon::kernels::rows {

template <bool logarithmic, typename T, typename Out, Form form>
TN_KERNEL TN_LAUNCH_BOUNDS(most_threads(form),
                           least_blocks(form)) void softmax(const NormalizeJob& work) {
  using Total = Widened<Out>;
  using Joint = Exponentials<logarithmic, Total, Job<form>::abreast>;
  for_each_job<form>(work.walk, [&](Job<form>& job) {
    const auto input = job.template row<T>(work.input);
    const auto out = job.template row<Out>(work.out);
    job.align_to(out);

    const auto load = [&](const auto& tile, bool is_final) {
      fetch_next_row(work.walk, job, work.input, input, tile, is_final);
      return tile.load(input).map([](auto given) { return to_total<Total>(cast<Out>(given)); });
    };
    const auto finish = []<typename Lanes>(const Joint& joint, const Lanes& centre) {
      const Lanes distance = centre - spread<Lanes::size()>(joint.centre);
      if constexpr (logarithmic) {
        return Affine<Lanes>{1, distance - spread<Lanes::size()>(log(joint.sum))};
      } else {
        return Affine<Lanes>{
            exponential(distance) * spread<Lanes::size()>(reciprocal_for<Out>(joint.sum)), -0.0F};
      }
    };
    const auto fetch = [](auto /*slot*/) { return std::false_type{}; };
    normalize<Joint>(work, job, load, finish, fetch,
                     [&](auto slot, const auto& values, auto /*fetched*/) {
                       out.store(slot, cast<Out>(values));
                     });
  });
}

}  // namespace tenon::kernels::rows
