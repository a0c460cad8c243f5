/// \file
/// Tensor maps, with the limits of real copy engines, and the tiles that they describe.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <optional>

#include <tenon/tensor_map.h>

namespace tenon::check {

/// Throws an error that names the field which is past the limits.
tn_tensor_map encode_tensor_map(const tn_tensor_map_info& info);

/// Swizzles move chunks of this many bytes.
inline constexpr uint32_t chunk_bytes = 16;

/// Where the chunk is that would be at `address` without a swizzle. A `span` of 0 is none.
inline uint64_t swizzle(uint64_t address, uint32_t span) {
  return span == 0 ? address : address ^ (address / 128 * chunk_bytes & (span - 1));
}

/// One tile of a tensor map, and its place in shared memory.
class Tile {
 public:
  /// Nothing if `encode_tensor_map` did not make `map`. `at` has three coordinates.
  static std::optional<Tile> of(const void* map, const int32_t* at, const void* shared);

  /// With those outside the tensor.
  uint32_t bytes() const;
  /// What it spans in shared memory, where a swizzle may spread a last part of a span.
  uint32_t shared_bytes() const;

  /// Calls `visit` with the part of each row that lies inside the tensor.
  void for_global_rows(const std::function<void(const void*, uint64_t)>& visit) const;
  void load() const;
  void store() const;

 private:
  struct Row {
    std::byte* global;  ///< Of its byte `first`; null if no part is inside the tensor.
    uint32_t first, end;
    uint64_t shared;  ///< Without the swizzle.
  };

  uint32_t row_bytes() const { return info_.tile[0] * element_bytes_; }
  uint32_t rows() const;
  Row row(uint32_t index) const;
  /// Calls `move(shared, global, bytes)` for each piece that lies inside the tensor.
  template <typename Move>
  void for_pieces(Move move) const;

  tn_tensor_map_info info_{};
  uint32_t element_bytes_ = 0;
  std::array<int64_t, TN_TENSOR_MAP_MAX_RANK> corner_{};
  uint64_t shared_ = 0;
};

}  // namespace tenon::check
