/// \file
/// One matrix product with random operands, and the check of its result.
#pragma once

#include <vector>

#include "bench/harness/bench.hpp"

namespace tenon::bench {

/// C (m x n) = A (m x k) * B (k x n), all dense and row-major.
struct Product {
  tn_dtype dtype;
  i64 m, n, k;
  bool b_transposed = false;  ///< B is stored n x k, as a linear layer's weights are.
};

struct Operands {
  Buffer<> a, b, c;
};

class Workload {
 public:
  /// Draws A and B from the standard normal distribution.
  Workload(const Bench& bench, const Product& product);

  /// Of one set of operands.
  u64 bytes() const { return bytes_; }
  /// Equal operands in enough places that no call finds its own in the cache.
  const Operands& operands(std::size_t call) const { return sets_[call % sets_.size()]; }

  /// Runs `side`. Throws unless it writes all of C, and sampled elements agree with sums in f64.
  void check(const Side& side) const;

 private:
  struct Sample {
    i64 index;
    f64 value;
  };

  Stream stream_;
  Product product_;
  u64 bytes_;
  std::vector<Operands> sets_;
  std::vector<Sample> samples_;
};

}  // namespace tenon::bench
