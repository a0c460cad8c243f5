/// \file
/// Tiles in shared memory, in the one layout that copy engines write and matrix atoms read.
#pragma once

#include <tenon/device.hpp>
#include <tenon/structured/tiling.hpp>

namespace tenon {

/// A matrix cut into panels of `Span` bytes a row, stored one after another. It is swizzled: each
/// 16-byte chunk's index within the span is xor-ed with the number of its 128-byte line, so a
/// column of chunks spreads over all the banks.
template <typename T, int Rows, int Columns, int Span = operand_span>
struct alignas(8 * Span) SharedTile {
  using Element = T;
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int span = Span;
  static constexpr int panel_columns = Span / sizeof(T);
  static constexpr int panels = Columns / panel_columns;
  static_assert(Rows % 8 == 0, "give a shared tile a multiple of 8 rows");
  static_assert(Columns % panel_columns == 0, "make a shared tile's row a multiple of its span");

  /// Where an element would be without the swizzle, in bytes. Engines take such addresses, and
  /// apply the swizzle themselves.
  static constexpr u32 plain_offset(u32 row, u32 column) {
    return (column / panel_columns * Rows + row) * Span + column % panel_columns * sizeof(T);
  }

  static constexpr u32 offset(u32 row, u32 column) {
    const u32 plain = plain_offset(row, column);
    return plain ^ (plain / 128 % (Span / 16) * 16);
  }

  TN_INLINE T& operator()(int row, int column) {
    return *reinterpret_cast<T*>(bytes + offset(row, column));
  }
  TN_INLINE T operator()(int row, int column) const {
    return *reinterpret_cast<const T*>(bytes + offset(row, column));
  }

  u8 bytes[Rows * Columns * sizeof(T)];
};

/// `Extent` rows of A or columns of B, over `Depth` steps of K, contiguous as they are in memory.
template <typename T, int Extent, int Depth, Major Order>
struct OperandTile
    : SharedTile<T, Order == Major::k ? Extent : Depth, Order == Major::k ? Depth : Extent> {
  static constexpr int extent = Extent;
  static constexpr int depth = Depth;
  static constexpr Major major = Order;

  /// The stored row and column of an element.
  static constexpr Position locate(int index, int k) {
    return Order == Major::k ? Position{index, k} : Position{k, index};
  }
};

/// Dynamic shared memory as a `T` of any alignment. Launch with `sizeof(T) + alignof(T)` bytes.
template <typename T>
TN_INLINE T& aligned_shared() {
  u8* const start = dynamic_shared();
  const u32 padding = -reinterpret_cast<u64>(start) % alignof(T);
  return *reinterpret_cast<T*>(start + padding);
}

}  // namespace tenon
