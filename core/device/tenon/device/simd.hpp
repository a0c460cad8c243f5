/// \file
/// `Simd`: a short vector that one thread holds in registers.
#pragma once

#include <type_traits>
#include <utility>

#include <tenon/device/cast.hpp>
#include <tenon/device/math/basic.hpp>
#include <tenon/device/narrow_float.hpp>
#include <tenon/device/simd_native.hpp>
#include <tenon/device/target.hpp>

namespace tenon {

/// How many `T` one thread best handles at once: a vector register's worth where there are vector
/// registers, and otherwise the 16 bytes of the widest memory access.
template <typename T>
inline constexpr int simd_width = [] {
  constexpr int lanes = (target::simd_bytes > 0 ? target::simd_bytes : 16) / int{sizeof(T)};
  return lanes > 0 ? lanes : 1;
}();

/// The result of comparing two vectors of `N` lanes.
template <int N>
using Mask = Simd<bool, N>;

/// `N` numbers of type `T`, laid out like an array and aligned to their whole size.
///
/// Operators work lane by lane, and a number stands for a vector that holds it in every lane.
/// Operators meet narrow floats with a built-in number in `f32`; anywhere else a number is first
/// converted to the lanes' type.
/// Integer lanes wrap and are not promoted. As with numbers, `a * b + c` may be fused.
/// `N` is any power of two; the compiler splits a vector that is longer than a register.
template <typename T, int N = simd_width<T>>
class alignas(detail::simd_alignment<T, N>) Simd {
  static_assert(is_number<T>, "give Simd a number or bool as its element type, without const");
  static_assert(N > 0 && (N & (N - 1)) == 0, "give Simd a power of two as its number of lanes");

 public:
  /// The type of one lane.
  using value_type = T;
  /// The compiler's own vector type, for the built-in functions of a target. A narrow float's lanes
  /// are its codes, and a mask's are bytes that hold 0 or 1.
  using Native = typename detail::NativeVector<T, N>::Type;

  /// The lanes, as the compiler's own vector.
  Native native;

  /// The number of lanes.
  static constexpr int size() { return N; }

  /// Leaves the lanes unset. `Simd<T, N>{}` is all zeros.
  Simd() = default;

  /// Holds `value` in every lane. For integer lanes it must not be a float.
  template <typename U>
    requires is_number<U>
  TN_INLINE constexpr Simd(U value) : native(detail::to_native_lane(tenon::cast<T>(value))) {
    static_assert(is_float<T> || !is_float<U>,
                  "cast the integer vector to floats, or the float to an integer");
  }

  /// Holds one value for each lane.
  template <typename First, typename... Rest>
    requires(sizeof...(Rest) > 0 && (is_number<First> && ... && is_number<Rest>))
  TN_INLINE constexpr Simd(First first, Rest... rest)
      : native{detail::to_native_lane(tenon::cast<T>(first)),
               detail::to_native_lane(tenon::cast<T>(rest))...} {
    static_assert(1 + sizeof...(Rest) == N, "give a Simd one value for each lane, or one for all");
  }

  /// Holds `function(lane)` in each lane.
  template <typename Function>
  TN_INLINE static Simd generate(Function function) {
    Simd result{};
#pragma unroll
    for (int lane = 0; lane < N; ++lane) {
      result.native[lane] = detail::to_native_lane(tenon::cast<T>(function(lane)));
    }
    return result;
  }

  /// Holds `first`, `first + 1`, and so on.
  TN_INLINE static Simd iota(T first = T(0)) {
    return generate([](int lane) { return lane; }) + first;
  }

  /// Reads one lane.
  TN_INLINE constexpr T operator[](int lane) const {
    return __builtin_bit_cast(T, detail::NativeLane<T>(native[lane]));
  }
  /// Reads or writes one lane. An index that is not known at compile time is slow.
  TN_INLINE T& operator[](int lane) { return reinterpret_cast<T*>(&native)[lane]; }

  /// Reads `N` consecutive elements, at an address that is a multiple of `Alignment` bytes.
  template <int Alignment = alignof(T)>
  TN_INLINE static Simd load(const T* from) {
    return detail::from_native<Simd>(
        Native(reinterpret_cast<const Access<Alignment>*>(from)->lanes));
  }
  /// Reads from an address that is a multiple of the vector's size. A GPU needs to know this much
  /// to read 16 bytes at once.
  TN_INLINE static Simd load_aligned(const T* from) { return load<sizeof(Simd)>(from); }
  /// Reads the lanes where `mask` holds, and takes the others from `otherwise` without touching
  /// their memory.
  TN_INLINE static Simd load(const T* from, const Mask<N>& mask, const Simd& otherwise = Simd{}) {
    return detail::masked_load(from, mask, otherwise);
  }
  /// Reads `base[offsets[lane]]` into each lane where `mask` holds.
  template <typename Offset>
  TN_INLINE static Simd gather(const T* base, const Simd<Offset, N>& offsets,
                               const Mask<N>& mask = true, const Simd& otherwise = Simd{}) {
    return generate(
        [&](int lane) { return mask[lane] ? T(base[offsets[lane]]) : otherwise[lane]; });
  }

  /// Writes `N` consecutive elements, at an address that is a multiple of `Alignment` bytes.
  template <int Alignment = alignof(T)>
  TN_INLINE void store(T* to) const {
    reinterpret_cast<Access<Alignment>*>(to)->lanes = native;
  }
  /// Writes to an address that is a multiple of the vector's size.
  TN_INLINE void store_aligned(T* to) const { store<sizeof(Simd)>(to); }
  /// Writes the lanes where `mask` holds, and does not touch the memory of the others.
  TN_INLINE void store(T* to, const Mask<N>& mask) const { detail::masked_store(to, mask, *this); }
  /// Writes each lane where `mask` holds to `base[offsets[lane]]`, from the first lane to the last.
  template <typename Offset>
  TN_INLINE void scatter(T* base, const Simd<Offset, N>& offsets,
                         const Mask<N>& mask = true) const {
#pragma unroll
    for (int lane = 0; lane < N; ++lane) {
      if (mask[lane]) base[offsets[lane]] = (*this)[lane];
    }
  }

  /// These two do not compile: a count would pass for a mask that holds everywhere.
  template <typename Count>
    requires is_integer<Count>
  static Simd load(const T*, Count, const Simd& = Simd{}) {
    static_assert(!is_integer<Count>, "pass a mask, such as first_lanes<N>(count)");
    return {};
  }
  template <typename Count>
    requires is_integer<Count>
  void store(T*, Count) const {
    static_assert(!is_integer<Count>, "pass a mask, such as first_lanes<N>(count)");
  }

  /// Converts each lane, as the function `cast` does.
  template <typename U>
  TN_INLINE constexpr Simd<U, N> cast() const {
    return tenon::cast<U>(*this);
  }
  /// The same bytes as lanes of type `U`, of which there may be more or fewer.
  template <typename U>
  TN_INLINE constexpr auto bit_cast() const {
    static_assert(sizeof(Simd) >= sizeof(U), "bit_cast to a type no larger than the whole vector");
    return __builtin_bit_cast(Simd<U, sizeof(Simd) / sizeof(U)>, *this);
  }

  /// The given lanes, in the given order.
  template <int... Lane>
  TN_INLINE constexpr Simd<T, sizeof...(Lane)> shuffle() const {
    static_assert(((Lane >= 0 && Lane < N) && ...), "shuffle lanes from 0 to N - 1 only");
    return shuffle<Lane...>(*this);
  }
  /// The given lanes of two vectors, where those of `other` count from `N`.
  template <int... Lane>
  TN_INLINE constexpr Simd<T, sizeof...(Lane)> shuffle(const Simd& other) const {
    static_assert(((Lane >= 0 && Lane < 2 * N) && ...), "shuffle lanes from 0 to 2 * N - 1 only");
    using Result = Simd<T, sizeof...(Lane)>;
    if constexpr (is_wide_integer<T>) {
      return Result((Lane < N ? *this : other)[Lane % N]...);
    } else {
      return detail::from_native<Result>(__builtin_shufflevector(native, other.native, Lane...));
    }
  }
  /// `Count` lanes, from lane `First` on.
  template <int Count, int First = 0>
  TN_INLINE constexpr Simd<T, Count> slice() const {
    static_assert(First >= 0 && First + Count <= N, "keep slice<Count, First> inside the vector");
    return pick<Count>(*this, [](int i) { return First + i; });
  }
  /// These lanes, then those of `other`.
  TN_INLINE constexpr auto join(const Simd& other) const {
    return pick<2 * N>(other, [](int i) { return i; });
  }
  /// Lanes from this vector and from `other` in turn.
  TN_INLINE constexpr auto interleave(const Simd& other) const {
    return pick<2 * N>(other, [](int i) { return i / 2 + i % 2 * N; });
  }
  /// Lanes 0, 2, 4 and so on.
  TN_INLINE constexpr auto even_lanes() const {
    return pick<N / 2>(*this, [](int i) { return 2 * i; });
  }
  /// Lanes 1, 3, 5 and so on.
  TN_INLINE constexpr auto odd_lanes() const {
    return pick<N / 2>(*this, [](int i) { return 2 * i + 1; });
  }
  /// The lanes from last to first.
  TN_INLINE constexpr Simd reversed() const {
    return pick<N>(*this, [](int i) { return N - 1 - i; });
  }
  /// The lanes from `First` on, wrapping round. `First` may be negative.
  template <int First>
  TN_INLINE constexpr Simd rotated() const {
    return pick<N>(*this, [](int i) { return (First + i) & (N - 1); });
  }

  /// Folds the lanes into one, by combining the halves of ever shorter vectors with `operation`.
  template <typename Operation>
  TN_INLINE constexpr T reduce(Operation operation) const {
    if constexpr (N == 1) {
      return (*this)[0];
    } else {
      return operation(slice<N / 2>(), slice<N / 2, N / 2>()).reduce(operation);
    }
  }
  /// The sum of the lanes. Narrow floats are added in `f32`.
  TN_INLINE constexpr T sum() const {
    static_assert(!std::is_same_v<T, bool>, "use count() to add up a mask");
    return T(cast<Widened<T>>().reduce(Plus{}));
  }
  /// The product of the lanes. Narrow floats are multiplied in `f32`.
  TN_INLINE constexpr T product() const { return T(cast<Widened<T>>().reduce(Times{})); }
  /// The smallest lane, ignoring NaN.
  TN_INLINE constexpr T min() const { return T(cast<Widened<T>>().reduce(Min{})); }
  /// The largest lane, ignoring NaN.
  TN_INLINE constexpr T max() const { return T(cast<Widened<T>>().reduce(Max{})); }
  /// Whether any lane is not zero.
  TN_INLINE constexpr bool any() const { return detail::any_lane(cast<bool>()); }
  /// Whether no lane is zero.
  TN_INLINE constexpr bool all() const { return !detail::any_lane(!cast<bool>()); }
  /// How many lanes are not zero.
  TN_INLINE constexpr i32 count() const { return tenon::cast<i32>(cast<bool>()).sum(); }

  /// Does not compile: a vector is neither true nor false.
  explicit operator bool() const {
    static_assert(N < 0, "test a mask with any() or all(), or pick lanes with select(mask, a, b)");
    return false;
  }

  /// The unary operators, lane by lane.
  TN_INLINE constexpr Simd operator+() const { return *this; }
  TN_INLINE constexpr Simd operator-() const { return detail::negate(*this); }
  TN_INLINE constexpr Simd operator~() const { return *this ^ Simd(-1); }
  TN_INLINE constexpr Mask<N> operator!() const { return cast<bool>() ^ Mask<N>(true); }

// The forms that take a number outrank the built-in operator, which `operator bool` brings in.
#define TN_SIMD_LOGICAL(op, bitwise)                                             \
  TN_INLINE friend constexpr Mask<N> operator op(const Simd& a, const Simd& b) { \
    return a.cast<bool>() bitwise b.cast<bool>();                                \
  }                                                                              \
  template <typename U>                                                          \
    requires is_number<U>                                                        \
  TN_INLINE friend constexpr Mask<N> operator op(const Simd& a, U b) {           \
    return a.cast<bool>() bitwise Mask<N>(static_cast<bool>(b));                 \
  }                                                                              \
  template <typename U>                                                          \
    requires is_number<U>                                                        \
  TN_INLINE friend constexpr Mask<N> operator op(U a, const Simd& b) {           \
    return b op a;                                                               \
  }
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators and types.
#define TN_SIMD_MISMATCH(op, Result)                                            \
  template <typename U, int M>                                                  \
    requires(!std::is_same_v<Simd<U, M>, Simd>)                                 \
  Result operator op(const Simd<U, M>&) const {                                 \
    static_assert(M == N, "give both operands the same number of lanes");       \
    static_assert(M != N, "cast one operand to the element type of the other"); \
    return {};                                                                  \
  }
// A number may not fit in a narrow float, so it meets the lanes in f32.
#define TN_SIMD_WITH_NUMBER(op, Lane)                                        \
  template <typename U>                                                      \
    requires(is_narrow_float<T> && std::is_arithmetic_v<U>)                  \
  TN_INLINE friend constexpr Simd<Lane, N> operator op(const Simd& a, U b) { \
    return tenon::cast<Lane>(a.cast<f32>() op b);                            \
  }                                                                          \
  template <typename U>                                                      \
    requires(is_narrow_float<T> && std::is_arithmetic_v<U>)                  \
  TN_INLINE friend constexpr Simd<Lane, N> operator op(U a, const Simd& b) { \
    return tenon::cast<Lane>(a op b.cast<f32>());                            \
  }
#define TN_SIMD_OPERATOR(op, allowed, advice)                                 \
  TN_SIMD_MISMATCH(op, Simd)                                                  \
  TN_INLINE friend constexpr Simd operator op(const Simd& a, const Simd& b) { \
    static_assert(allowed, advice);                                           \
    if constexpr (is_narrow_float<T>) {                                       \
      return tenon::cast<T>(a.cast<f32>() op b.cast<f32>());                  \
    } else if constexpr (is_wide_integer<T>) {                                \
      return generate([&](int lane) { return a[lane] op b[lane]; });          \
    } else {                                                                  \
      return detail::from_native<Simd>(a.native op b.native);                 \
    }                                                                         \
  }                                                                           \
  TN_INLINE constexpr Simd& operator op## = (const Simd& other) { return *this = *this op other; }
#define TN_SIMD_ARITHMETIC(op)                          \
  TN_SIMD_WITH_NUMBER(op, T)                            \
  template <typename U>                                 \
    requires std::is_arithmetic_v<U>                    \
  TN_INLINE constexpr Simd& operator op## = (U other) { \
    return *this = *this op other;                      \
  }                                                     \
  TN_SIMD_OPERATOR(op, is_float<T> || is_integer<T>, "cast a mask to a number before using " #op)
#define TN_SIMD_INTEGER(op) TN_SIMD_OPERATOR(op, is_integer<T>, "use " #op " on integer lanes only")
#define TN_SIMD_BITWISE(op) \
  TN_SIMD_OPERATOR(op, !is_float<T>, "bit_cast float lanes to integers before using " #op)
#define TN_SIMD_COMPARISON(op)                                                   \
  TN_SIMD_WITH_NUMBER(op, bool)                                                  \
  TN_SIMD_MISMATCH(op, Mask<N>)                                                  \
  TN_INLINE friend constexpr Mask<N> operator op(const Simd& a, const Simd& b) { \
    if constexpr (is_narrow_float<T>) {                                          \
      return a.cast<f32>() op b.cast<f32>();                                     \
    } else if constexpr (is_wide_integer<T>) {                                   \
      return Mask<N>::generate([&](int lane) { return a[lane] op b[lane]; });    \
    } else {                                                                     \
      return detail::to_mask<N>(a.native op b.native);                           \
    }                                                                            \
  }
  /// The binary operators and their assignments. A shift is by less than a lane's width.
  TN_SIMD_ARITHMETIC(+)
  TN_SIMD_ARITHMETIC(-)
  TN_SIMD_ARITHMETIC(*)
  TN_SIMD_ARITHMETIC(/)
  TN_SIMD_INTEGER(%)
  TN_SIMD_INTEGER(<<)
  TN_SIMD_INTEGER(>>)
  TN_SIMD_BITWISE(&)
  TN_SIMD_BITWISE(|)
  TN_SIMD_BITWISE(^)
  /// The comparisons, which give a mask.
  TN_SIMD_COMPARISON(==)
  TN_SIMD_COMPARISON(!=)
  TN_SIMD_COMPARISON(<)
  TN_SIMD_COMPARISON(<=)
  TN_SIMD_COMPARISON(>)
  TN_SIMD_COMPARISON(>=)
  /// These give a mask too, and always evaluate both operands.
  TN_SIMD_LOGICAL(&&, &)
  TN_SIMD_LOGICAL(||, |)
#undef TN_SIMD_LOGICAL
#undef TN_SIMD_COMPARISON
#undef TN_SIMD_BITWISE
#undef TN_SIMD_INTEGER
#undef TN_SIMD_ARITHMETIC
#undef TN_SIMD_OPERATOR
#undef TN_SIMD_WITH_NUMBER
#undef TN_SIMD_MISMATCH
  // NOLINTEND(bugprone-macro-parentheses)

 private:
  template <int Alignment>
  using Access = detail::VectorAccess<T, N, Alignment>;

  template <int Count, typename Source>
  TN_INLINE constexpr Simd<T, Count> pick(const Simd& other, Source /*source*/) const {
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      return this->template shuffle<Source{}(I)...>(other);
    }(std::make_integer_sequence<int, Count>{});
  }
};

/// A mask that holds in the first `count` lanes, for the ragged end of an array. A count outside
/// 0 to `N` gives none or all.
template <int N>
TN_INLINE Mask<N> first_lanes(i64 count) {
  return Simd<i32, N>::iota() < static_cast<i32>(clamp(count, 0, N));
}

}  // namespace tenon
