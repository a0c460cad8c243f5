// The cpu plugin cuts a kernel into loops at its barriers, and this one runs it as threads, so the
// two share no logic of barriers. Pass --rand-seed=N to try other programs.
#include "core/testing/testing.hpp"
#include "plugins/cpu/tests/random_trials.hpp"

namespace tenon::testing {
namespace {

TEST_CASE("random kernels with barriers agree between cpu and check") {
  // The cpu plugin's own test starts from seed 0.
  const auto trials = cpu::draw_trials(32, doctest::getContextOptions()->rand_seed + 1);
  const Stream loops{select_device("cpu")};
  const std::vector<Kernel> as_loops = cpu::compile_trials(loops.device(), trials);
  int divergences = 0;
  for (const std::string selector : {"check:warp32", "check:minimal"}) {
    CAPTURE(selector);
    const Stream threads{select_device(selector)};
    const std::vector<Kernel> as_threads = cpu::compile_trials(threads.device(), trials);
    for (std::size_t i = 0; i < trials.size(); ++i) {
      INFO(trials[i].source);
      for (const cpu::RandomLaunch& launch : trials[i].launches) {
        CAPTURE(launch.input);
        CHECK(launch.run(threads, as_threads[i]) == launch.run(loops, as_loops[i]));
      }
      for (const cpu::RandomLaunch& launch : trials[i].divergent_launches) {
        CAPTURE(launch.input);
        CHECK_FAILS(launch.run(threads, as_threads[i]), TN_ERROR_KERNEL_FAILED,
                    "divergent barrier");
        ++divergences;
      }
    }
  }
  CHECK(divergences > 0);
}

}  // namespace
}  // namespace tenon::testing
