/// \file
/// How `Simd` maps to the compiler's vector types and their built-in functions.
#pragma once

#include <type_traits>

#include <tenon/device/cast.hpp>
#include <tenon/device/lanes.hpp>
#include <tenon/device/target.hpp>

namespace tenon::detail {

template <typename T>
using NativeLane =
    std::conditional_t<is_narrow_float<T> || std::is_same_v<T, bool>, UnsignedLike<T>, T>;

template <typename T>
TN_INLINE constexpr NativeLane<T> to_native_lane(T value) {
  return __builtin_bit_cast(NativeLane<T>, value);
}

// Stays valid for a bad size, so that Simd's own message is the first error.
template <typename T, int N>
inline constexpr u64 simd_alignment = (sizeof(T) * N) & -(sizeof(T) * N);

template <typename T, int N>
struct NativeVector {
  using Type = NativeLane<T> __attribute__((ext_vector_type(N)));
};

// No machine has vectors of wide integers.
template <int Bits, bool Signed, int N>
struct NativeVector<WideInteger<Bits, Signed>, N> {
  using T = WideInteger<Bits, Signed>;

  struct Type {
    T lanes[N];

    Type() = default;
    TN_INLINE constexpr explicit Type(T value) {
      for (T& lane : lanes) lane = value;
    }
    template <typename... Rest>
    TN_INLINE constexpr Type(T first, T second, Rest... rest) : lanes{first, second, rest...} {}

    TN_INLINE constexpr T& operator[](int lane) { return lanes[lane]; }
    TN_INLINE constexpr T operator[](int lane) const { return lanes[lane]; }
  };
};

// A vector in memory that was not declared as one, and that has any alignment.
template <typename T, int N, int Alignment>
struct [[gnu::may_alias]] alignas(Alignment) VectorAccess {
  [[gnu::packed]] typename NativeVector<T, N>::Type lanes;
};

// The optimiser sees through the bytes of a mask, and keeps it in whatever form the target likes.
template <int N>
using NativeMask = bool __attribute__((ext_vector_type(N)));

template <int N, typename Comparison>
TN_INLINE constexpr Simd<bool, N> to_mask(const Comparison& all_ones_or_zero) {
  using Bytes = typename NativeVector<bool, N>::Type;
  return from_native<Simd<bool, N>>(__builtin_convertvector(-all_ones_or_zero, Bytes));
}

template <typename T, int N>
TN_INLINE constexpr Simd<T, N> blend(const Simd<bool, N>& mask, const Simd<T, N>& if_true,
                                     const Simd<T, N>& if_false) {
  if constexpr (is_wide_integer<T>) {
    return Simd<T, N>::generate([&](int lane) { return (mask[lane] ? if_true : if_false)[lane]; });
  } else {
    const auto condition = __builtin_convertvector(mask.native, NativeMask<N>);
    return from_native<Simd<T, N>>(condition ? if_true.native : if_false.native);
  }
}

template <int N>
TN_INLINE constexpr bool any_lane(const Simd<bool, N>& mask) {
  if constexpr (target::simd_bytes > 0) {
    return __builtin_reduce_or(__builtin_convertvector(mask.native, NativeMask<N>));
  } else {
    bool any = false;
#pragma unroll
    for (int lane = 0; lane < N; ++lane) any = any || mask.native[lane] != 0;
    return any;
  }
}

template <typename T, int N>
TN_INLINE constexpr Simd<T, N> negate(const Simd<T, N>& value) {
  if constexpr (!is_float<T>) {
    return Simd<T, N>{} - value;
  } else if constexpr (!is_narrow_float<T>) {
    return from_native<Simd<T, N>>(-value.native);
  } else {
    constexpr FloatFormat format = format_of(T::scalar_dtype);
    constexpr u32 sign_bit = format.sign_bit();
    const auto flipped = from_bits<Simd<T, N>>(bits_of(value) ^ sign_bit);
    if constexpr (format.specials != SpecialCodes::unsigned_zero) return flipped;
    return select((bits_of(value) & (sign_bit - 1)) == 0, value, flipped);
  }
}

// Where threads are scalar, LLVM's masked accesses would only be taken apart again.
template <typename T>
inline constexpr bool has_masked_access = target::simd_bytes > 0 && !is_wide_integer<T>;

template <typename T, int N>
TN_INLINE Simd<T, N> masked_load(const T* from, const Simd<bool, N>& mask,
                                 const Simd<T, N>& otherwise) {
  if constexpr (has_masked_access<T>) {
    return from_native<Simd<T, N>>(
        __builtin_masked_load(__builtin_convertvector(mask.native, NativeMask<N>),
                              reinterpret_cast<const NativeLane<T>*>(from), otherwise.native));
  } else {
    return Simd<T, N>::generate(
        [&](int lane) { return mask[lane] ? T(from[lane]) : otherwise[lane]; });
  }
}

template <typename T, int N>
TN_INLINE void masked_store(T* to, const Simd<bool, N>& mask, const Simd<T, N>& value) {
  if constexpr (has_masked_access<T>) {
    __builtin_masked_store(__builtin_convertvector(mask.native, NativeMask<N>), value.native,
                           reinterpret_cast<NativeLane<T>*>(to));
  } else {
#pragma unroll
    for (int lane = 0; lane < N; ++lane) {
      if (mask[lane]) to[lane] = value[lane];
    }
  }
}

}  // namespace tenon::detail
