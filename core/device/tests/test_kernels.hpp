/// \file
/// The kernels of this folder's tests of layouts, algorithms and printing, on the tests' device.
#pragma once

#include <string>
#include <vector>

#include <tenon/tenon.hpp>

#include "core/testing/testing.hpp"

extern "C" const tn_source_files device_test_sources;

namespace tenon::testing {

/// Kernels of one file, compiled together and found by name.
class TestKernels {
 public:
  TestKernels(std::string_view file, const std::vector<std::string>& names)
      : stream{select_device(device_selector())},
        names_{names},
        kernels_{
            Module{stream.device(), Source::embedded(device_test_sources, file)}.kernels(names)} {}

  template <typename... Arguments>
  void launch(const std::string& name, const LaunchShape& shape,
              const Arguments&... arguments) const {
    std::size_t index = 0;
    while (names_.at(index) != name) ++index;
    stream.launch(kernels_[index], shape, arguments...);
  }

  Stream stream;

 private:
  std::vector<std::string> names_;
  std::vector<Kernel> kernels_;
};

/// A seeded generator that gives the same numbers with every standard library.
class Dice {
 public:
  explicit Dice(u64 seed) : state_{seed} {}

  /// From 0 to `bound - 1`.
  i64 below(i64 bound) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<i64>((state_ >> 33) % bound);
  }

  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<i64>(choices.size()))];
  }

 private:
  u64 state_;
};

}  // namespace tenon::testing
