/// \file
/// The f64 reference for matmul.
#pragma once

#include "kernels/tests/guarded_tensor.hpp"

namespace tenon::testing {

/// With `m` or `n` of 1, a vector has the elements of a matrix in the same order.
struct Product {
  tn_dtype dtype;
  Shape a_batch, b_batch, c_batch;
  i64 m, n, k;
};

/// Describes the first element of `c` that is further from `a * b` than rounding explains, or gives
/// "". In a large product it looks for NaN everywhere, and recomputes thousands of random elements.
std::string find_wrong_element(const Product& product, const std::vector<double>& a,
                               const std::vector<double>& b, const std::vector<double>& c);

}  // namespace tenon::testing
