/// \file
/// Multiplies the stages of a ring into a sum in registers.
#pragma once

#include <utility>

#include <tenon/structured/atoms.hpp>

namespace tenon {

/// One group's part of an output tile: the groups take `Matrix::m` rows each. It lives for one
/// tile, and its sum starts at zero.
template <MatrixAtom Matrix, typename Ring>
class Mma {
  using Lease = typename Ring::Lease;

 public:
  TN_INLINE explicit Mma(int group) : first_row_{group * Matrix::m} {}

  /// Starts to add `stage->a` times `stage->b`. It waits only for the stage before, and releases
  /// that one, so the matrix units always have work queued.
  TN_INLINE void accumulate(Lease&& stage) {
    Matrix::begin();
#pragma unroll
    for (int k = 0; k < decltype(stage->a)::depth; k += Matrix::k) {
      Matrix::multiply(sum_, Matrix::a_operand(stage->a, first_row_, k),
                       Matrix::b_operand(stage->b, 0, k), std::exchange(started_, true));
    }
    Matrix::commit();
    Matrix::template wait<1>();
    in_use_ = std::move(stage);
  }

  /// Waits for the sum of at least one stage.
  TN_INLINE typename Matrix::Fragment& finish() {
    Matrix::finish(sum_);
    in_use_ = {};
    return sum_;
  }

 private:
  int first_row_;
  // The first product overwrites it, which costs less than clearing it.
  typename Matrix::Fragment sum_;
  bool started_ = false;
  Lease in_use_;
};

}  // namespace tenon
