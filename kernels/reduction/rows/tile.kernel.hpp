/// \file
/// The few vectors of a row that a thread handles at once, and their way to and from memory.
#pragma once

#include <tenon/device.hpp>

#include "kernels/reduction/rows/walk.kernel.hpp"

namespace tenon::kernels::rows {

/// Combines the halves of `values` until `lanes` lanes are left.
template <i32 lanes, typename T, i32 from, typename Combine>
TN_INLINE Simd<T, lanes> fold(const Simd<T, from>& values, Combine combine) {
  if constexpr (from == lanes) {
    return values;
  } else {
    constexpr i32 half = from / 2;
    return fold<lanes>(combine(values.template slice<half>(), values.template slice<half, half>()),
                       combine);
  }
}

/// The opposite: `values` has either one lane, which fills the result, or all `lanes`.
template <i32 lanes, typename T, i32 from>
TN_INLINE Simd<T, lanes> spread(const Simd<T, from>& values) {
  if constexpr (from == lanes) {
    return values;
  } else {
    static_assert(from == 1);
    return values[0];
  }
}

/// Integer totals are unsigned, so that they wrap. A negative float gets there by way of `i64`.
template <typename Total, typename T, i32 lanes>
TN_INLINE Simd<Total, lanes> to_total(const Simd<T, lanes>& values) {
  if constexpr (is_float<T> && !is_float<Total>) return cast<Total>(saturate_cast<i64>(values));
  if constexpr (std::is_same_v<T, bf16> && target::simd_bytes == 0 && lanes > 1) {
    // Two lanes share a register, and the upper one is already in its place.
    const auto pairs = values.template bit_cast<u32>();
    return cast<Total>((pairs << 16).interleave(pairs & 0xffff0000U).template bit_cast<f32>());
  }
  return cast<Total>(values);
}

template <typename Vector, i32 count>
struct Vectors {
  Vector vectors[count];

  TN_INLINE Vector& operator[](i32 index) { return vectors[index]; }
  TN_INLINE const Vector& operator[](i32 index) const { return vectors[index]; }

  template <typename Function>
  TN_INLINE auto map(Function function) const {
    Vectors<decltype(function(vectors[0])), count> results;
#pragma unroll
    for (i32 index = 0; index < count; ++index) results[index] = function(vectors[index]);
    return results;
  }
};

/// The place of one vector, whose lanes from `low` up to `high` are in the job.
template <Access access, i32 width>
struct Slot {
  i32 at;  ///< From the start of the part. A ragged row's first vector may start before it.
  i32 low, high;

  TN_INLINE bool empty() const { return high <= 0; }
  TN_INLINE bool whole() const {
    return access == Access::aligned || access == Access::peeled || (low <= 0 && high >= width);
  }
  TN_INLINE Mask<width> mask() const {
    const auto lane = Simd<i32, width>::iota();
    return lane >= low && lane < high;
  }

  /// `values`, with `other` in each lane that would disturb the row's result.
  template <typename T>
  TN_INLINE Simd<T, width> keep(const Simd<T, width>& values, std::type_identity_t<T> other) const {
    if (access == Access::across || whole()) [[likely]] {
      return values;
    }
    return select(mask(), values, other);
  }
};

constexpr i32 cache_line_bytes = 64;

/// The part of an operand's row that a job covers.
template <typename T, Access access>
struct Row {
  T* start;
  i64 step;
  /// Whether the vectors are all aligned alike, and may be read whole even where they overhang,
  /// since the tensor goes on around them.
  bool is_inside;
  bool streams;

  TN_INLINE T* address(i32 at) const { return start + (access == Access::across ? at * step : at); }

  /// The lanes outside the slot are unspecified.
  template <Access kind, i32 width, typename Vector = Simd<T, width>>
  TN_INLINE Vector load(const Slot<kind, width>& slot) const {
    const T* const from = address(slot.at);
    if constexpr (access != Access::aligned) {
      if (!is_inside && !slot.whole()) [[unlikely]] {
        return Vector::load(from, slot.mask());
      }
      if (!detail::suits_vectors<width>(from)) return Vector::load(from);
    }
    return detail::load_vector<width>(from);
  }

  template <Access kind, i32 width>
  TN_INLINE void store(const Slot<kind, width>& slot, const Simd<T, width>& values) const {
    T* const to = address(slot.at);
    if constexpr (access != Access::aligned) {
      if (!slot.whole()) return values.store(to, slot.mask());
      if (!detail::suits_vectors<width>(to)) return values.store(to);
    }
    if constexpr (target::runs_as_loops && sizeof(values) >= 16) {
      if (streams) return detail::stream_vector(to, values);
    }
    detail::store_vector(to, values);
  }

  /// For a core that reads on along the row. Across rows, a large power of two as the step puts
  /// all the lines in a few sets of its cache, so it looks only a little ahead.
  template <Access kind, i32 width>
  TN_INLINE void prefetch(const Slot<kind, width>& slot) const {
    prefetch<width>(slot.at, access == Access::across ? 8 * step : 4096 / sizeof(T));
  }
  /// Asks a core for `count` elements that lie `distance` past `at`, and need not exist.
  template <i32 count = 1>
  TN_INLINE void prefetch(i32 at, i64 distance) const {
    if constexpr (target::runs_as_loops) {
#pragma unroll
      for (i32 done = 0; done < count; done += cache_line_bytes / sizeof(T)) {
        __builtin_prefetch(address(at) + distance + done, 0, 2);
      }
    }
  }
};

/// `count` slots at equal distances. If `is_whole`, every lane of each is in the job.
template <Access access, i32 width, i32 count, bool is_whole = false>
struct Tile {
  using Slot = rows::Slot<access, width>;
  static constexpr i32 size = count;

  i32 first, spacing;
  i32 end;    ///< Of the part.
  i32 lanes;  ///< Across rows, how many of them exist.

  TN_INLINE Slot slot(i32 index) const {
    const i32 at = first + index * spacing;
    if constexpr (is_whole) return {at, 0, width};
    if constexpr (access == Access::across) return {at, 0, at < end ? lanes : 0};
    return {at, index == 0 ? -at : 0, end - at};
  }

  /// Calls `visit(index, slot)` for each slot that is not empty.
  template <typename Visit>
  TN_INLINE void for_each_slot(Visit visit) const {
#pragma unroll
    for (i32 index = 0; index < count; ++index) {
      if (const Slot place = slot(index); !place.empty()) visit(index, place);
    }
  }

  /// Starts all the loads at once. Empty slots hold zeros.
  template <typename T, Access kind>
  TN_INLINE Vectors<Simd<T, width>, count> load(const Row<T, kind>& row) const {
    Vectors<Simd<T, width>, count> vectors{};
    // With branches between them, each of a scalar thread's loads would wait for the one before.
    if (target::simd_bytes == 0 && kind != Access::aligned && row.is_inside &&
        detail::suits_vectors<width>(row.address(first))) [[likely]] {
      for_each_slot([&](i32 index, const Slot& place) {
        vectors[index] = detail::load_vector<width>(row.address(place.at));
      });
    } else {
      for_each_slot([&](i32 index, const Slot& place) { vectors[index] = row.load(place); });
    }
    return vectors;
  }
};

/// The elements before and after the whole vectors of a peeled row, as a tile of single lanes. They
/// are fewer than two vectors' lanes, so a team of `least_peeling_members` has slots for them all.
struct Edges {
  using Slot = rows::Slot<Access::peeled, 1>;
  static constexpr i32 size = tile_vectors;

  i32 first, spacing;
  i32 head;  ///< How many come before,
  i32 body;  ///< and how many elements then lie between.
  i32 end;

  template <typename Visit>
  TN_INLINE void for_each_slot(Visit visit) const {
#pragma unroll
    for (i32 index = 0; index < tile_vectors; ++index) {
      const i32 number = first + index * spacing;
      const i32 at = number < head ? number : number + body;
      if (at >= end) break;
      visit(index, Slot{at, 0, 1});
    }
  }

  template <typename T, Access kind>
  TN_INLINE Vectors<Simd<T, 1>, tile_vectors> load(const Row<T, kind>& row) const {
    Vectors<Simd<T, 1>, tile_vectors> elements{};
    for_each_slot([&](i32 index, const Slot& slot) { elements[index] = row.load(slot); });
    return elements;
  }
};

}  // namespace tenon::kernels::rows
