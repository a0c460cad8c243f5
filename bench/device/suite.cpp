#include "bench/device/cases.hpp"
#include "bench/suites.hpp"

namespace tenon::bench {

void device_suite(Bench& bench) {
  compare_tensor_with_indices(bench);
  compare_algorithms_with_copy(bench);
}

}  // namespace tenon::bench
