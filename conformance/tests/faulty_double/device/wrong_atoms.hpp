/// \file
/// The checking device's atoms, each wrong in one plausible way.
#pragma once

#include <check/atoms/bulk_copy.hpp>
#include <check/atoms/matrix.hpp>

namespace wrong {

using RightMatrix = tenon::check::Matrix<tenon::bf16, 64>;

/// Each thread is said to hold the values of its neighbour.
struct SwappedFragments : RightMatrix {
  static constexpr tenon::Position position(int thread, int value) {
    return RightMatrix::position(thread ^ 1, value);
  }
};

struct AlwaysAccumulates : RightMatrix {
  TN_INLINE static void multiply(Fragment& c, auto a, auto b, bool /*accumulate*/) {
    RightMatrix::multiply(c, a, b, true);
  }
};

struct NeverTransposes : RightMatrix {
  TN_INLINE static auto b_operand(const auto& tile, int index, int step) {
    auto operand = RightMatrix::b_operand(tile, index, step);
    operand.is_k_major = 1;
    return operand;
  }
};

struct StoresNotAwaited : tenon::check::BulkCopy {
  template <int Pending>
  TN_INLINE static void wait_for_stores() {}
};

struct ThirdAxisIgnored : tenon::check::BulkCopy {
  TN_INLINE static void load(void* to, const tenon::TensorMap& map, tenon::MapCoord at,
                             Barrier& barrier) {
    at[2] = 0;
    BulkCopy::load(to, map, at, barrier);
  }
};

}  // namespace wrong
