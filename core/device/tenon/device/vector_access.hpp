/// \file
/// Moves vectors to and from memory that may be misaligned, strided, or end in mid-vector.
#pragma once

#include <tenon/device/simd.hpp>

namespace tenon::detail {

/// What the address of `Width` elements must be a multiple of, for them to move at once. Vector
/// registers load from anywhere; scalar threads need alignment, for up to 16 bytes.
template <typename T, i32 Width>
inline constexpr i32 access_alignment = target::simd_bytes > 0
                                            ? alignof(T)
                                            : (sizeof(T) * Width < 16 ? sizeof(T) * Width : 16);

template <i32 Width, typename T>
TN_INLINE bool suits_vectors(const T* address) {
  constexpr i32 alignment = access_alignment<T, Width>;
  return alignment == alignof(T) || reinterpret_cast<u64>(address) % alignment == 0;
}

template <i32 Width, typename T>
TN_INLINE Simd<T, Width> load_vector(const T* from) {
  return Simd<T, Width>::template load<access_alignment<T, Width>>(from);
}

template <typename T, i32 Width>
TN_INLINE void store_vector(T* to, const Simd<T, Width>& value) {
  value.template store<access_alignment<T, Width>>(to);
}

/// Writes past the caches, to an address that is a multiple of the vector's size or of 64.
template <typename T, i32 Width>
TN_INLINE void stream_vector(T* to, const Simd<T, Width>& value) {
  if constexpr (sizeof(value) > 64) {
    constexpr i32 half = Width / 2;
    stream_vector(to, value.template slice<half>());
    stream_vector(to + half, value.template slice<half, half>());
  } else {
    using Native = Simd<T, Width>::Native;
    __builtin_nontemporal_store(value.native, reinterpret_cast<Native*>(to));
  }
}

/// Scalar threads can only name a lane by a constant. A vector register takes its lanes through
/// memory, where a loop is less code.
template <i32 Width>
inline constexpr i32 lane_unrolling = target::simd_bytes > 0 ? 1 : Width;

/// Reads `count` elements that are `stride` apart. The other lanes hold `otherwise`.
template <i32 Width, typename T>
TN_INLINE Simd<T, Width> gather_lanes(const T* from, i64 stride, i32 count, T otherwise) {
  Simd<T, Width> value(otherwise);
#pragma unroll(lane_unrolling<Width>)
  for (i32 lane = 0; lane < Width; ++lane) {
    if (lane >= count) break;
    value[lane] = from[lane * stride];
  }
  return value;
}

/// Reads `count` consecutive elements, at once if it can.
template <i32 Width, typename T>
TN_INLINE Simd<T, Width> load_lanes(const T* from, i32 count, T otherwise) {
  if (count == Width && suits_vectors<Width>(from)) return load_vector<Width>(from);
  return gather_lanes<Width>(from, 1, count, otherwise);
}

/// Writes the first `count` lanes, `stride` apart, at once if it can.
template <typename T, i32 Width>
TN_INLINE void store_lanes(T* to, i64 stride, i32 count, const Simd<T, Width>& value) {
  if (stride == 1 && count == Width && suits_vectors<Width>(to)) return store_vector(to, value);
  Simd<T, Width> lanes = value;
#pragma unroll(lane_unrolling<Width>)
  for (i32 lane = 0; lane < Width; ++lane) {
    if (lane >= count) break;
    to[lane * stride] = lanes[lane];
  }
}

}  // namespace tenon::detail
