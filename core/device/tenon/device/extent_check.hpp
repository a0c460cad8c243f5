/// \file
/// Checks that tensors agree in their extents.
#pragma once

#include <tenon/device/assert.hpp>
#include <tenon/device/tuple.hpp>

namespace tenon::detail {

/// Whether two extents, or flat tuples of them, are equal as far as is known at compile time.
template <typename A, typename B>
inline constexpr bool may_be_equal = !is_static<A> || !is_static<B> || std::is_same_v<A, B>;
template <typename... As, typename... Bs>
  requires(sizeof...(As) == sizeof...(Bs))
inline constexpr bool may_be_equal<Tuple<As...>, Tuple<Bs...>> = (may_be_equal<As, Bs> && ...);

/// Gathers the comparisons of run-time extents into one `assert`, which is much less to compile
/// than one for each. It folds away where both sides come from the same variables.
class ExtentCheck {
 public:
  constexpr void expect(i64 found, i64 expected) {
    if (found == expected) return;
    found_ = found;
    expected_ = expected;
  }

  constexpr void finish() const {
    const bool extents_agree = found_ == expected_;
    assert(extents_agree, "a tensor has", found_, "in place of", expected_);
  }

 private:
  i64 found_ = 0;
  i64 expected_ = 0;
};

}  // namespace tenon::detail
