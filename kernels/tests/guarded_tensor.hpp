/// \file
/// Tensors in random layouts, with guard bytes everywhere between and around their elements.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include <tenon/kernels.hpp>

namespace tenon::testing {

using Shape = std::vector<i64>;

/// SplitMix64, so that a seed means the same with every standard library.
class Random {
 public:
  explicit Random(u64 seed) : state_{seed} {}

  /// Both ends included.
  i64 between(i64 low, i64 high);
  bool one_in(int count) { return between(1, count) == 1; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<i64>(choices.size()) - 1)];
  }

 private:
  u64 state_;
};

enum class Placement {
  dense,
  /// Either of the last two axes is contiguous, and all else is a multiple of 16 bytes.
  aligned,
  /// Axes in any order, with gaps, steps and reversals, at any offset.
  awkward,
};

/// Guards, and elements until they are written, are bytes of 0xff: a NaN in most float types.
class GuardedTensor {
 public:
  GuardedTensor(const Stream& stream, tn_dtype dtype, const Shape& shape, Placement placement,
                Random& random);

  const TensorView& view() const { return view_; }
  std::string describe() const;

  /// Stores random elements, and returns their exact values with the last axis fastest. Floats are
  /// within [-1, 1], and integers within 2^20 of zero.
  std::vector<double> randomize(Random& random) const;
  /// The elements, with the last axis fastest. Throws if a guard byte has changed.
  std::vector<double> read() const;

 private:
  /// In bytes, for each element.
  std::vector<i64> offsets() const;

  Stream stream_;
  TensorView view_;
};

bool is_float(tn_dtype dtype);
/// `value` rounded to a float type, or wrapped to an integer type.
double as_element(tn_dtype dtype, double value);
/// The most by which rounding to the type changes a value of that size. 0 for integers.
double rounding_error(tn_dtype dtype, double value);

/// Which element of a dense tensor of `shape` goes to element `index` when it is broadcast to `to`.
i64 broadcast_index(const Shape& shape, const Shape& to, i64 index);

}  // namespace tenon::testing
