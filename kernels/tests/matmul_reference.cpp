#include "kernels/tests/matmul_reference.hpp"

#include <algorithm>
#include <cmath>

#include "core/support/text.hpp"

namespace tenon::testing {

std::string find_wrong_element(const Product& product, const std::vector<double>& a,
                               const std::vector<double>& b, const std::vector<double>& c) {
  const auto& [dtype, a_batch, b_batch, c_batch, m, n, k] = product;
  const auto nan = std::ranges::find_if(c, [](double value) { return std::isnan(value); });
  if (nan != c.end()) return format("element {} is NaN, or was not written", nan - c.begin());

  // Errors of random sign grow with the root of their number. This is far below what one missing
  // product, or inputs rounded to 11 bits, would cost.
  const double sum_rounding = !is_float(dtype) ? 0 : dtype == TN_DTYPE_F64 ? 0x1p-53 : 0x1p-24;
  const double sum_error = sum_rounding * (8 + std::sqrt(k));
  const auto count = static_cast<i64>(c.size());
  const i64 checked = std::min(count, 30'000'000 / (k + 1));
  Random random{1};
  for (i64 turn = 0; turn < checked; ++turn) {
    const i64 index = checked == count ? turn : random.between(0, count - 1);
    const i64 matrix = index / (m * n);
    const i64 row = index / n % m;
    const i64 column = index % n;
    const i64 a_start = (broadcast_index(a_batch, c_batch, matrix) * m + row) * k;
    const i64 b_start = broadcast_index(b_batch, c_batch, matrix) * k * n + column;
    double sum = 0;
    double magnitude = 0;
    for (i64 step = 0; step < k; ++step) {
      const double term = a[a_start + step] * b[b_start + step * n];
      sum += term;
      magnitude += std::fabs(term);
    }
    if (!is_float(dtype)) sum = as_element(dtype, sum);
    if (std::fabs(c[index] - sum) > rounding_error(dtype, sum) + sum_error * magnitude) {
      return format("({}, {}) of matrix {} is {}, not {}", row, column, matrix, c[index], sum);
    }
  }
  return "";
}

}  // namespace tenon::testing
