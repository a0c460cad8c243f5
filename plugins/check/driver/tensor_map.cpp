#include "driver/tensor_map.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>

#include <tenon/error.hpp>

namespace tenon::check {
namespace {

/// A map is its description, with this in place of the size.
constexpr uint32_t map_signature = 0x7e450a90;
constexpr uint32_t max_tile_extent = 256;
constexpr uint64_t max_tile_bytes = 1 << 20;

uint32_t bytes_of(tn_dtype dtype) {
#define TN_MATCH_DTYPE(enumerator, name, value, bytes) \
  if (dtype == (value)) return bytes;
  TN_DTYPES(TN_MATCH_DTYPE)
#undef TN_MATCH_DTYPE
  return 0;
}

void require(bool holds, const std::string& field, const char* rule) {
  if (holds) return;
  throw Error{TN_ERROR_INVALID_ARGUMENT, "the tensor map's " + field + " must be " + rule};
}

}  // namespace

tn_tensor_map encode_tensor_map(const tn_tensor_map_info& info) {
  const uint32_t element_bytes = bytes_of(info.dtype);
  const uint32_t span = info.swizzle_bytes;
  require(element_bytes >= 1 && element_bytes <= 8, "dtype", "a number type of at most 8 bytes");
  require(info.rank >= 1 && info.rank <= TN_TENSOR_MAP_MAX_RANK, "rank", "from 1 to 5");
  require(info.address != 0 && info.address % chunk_bytes == 0, "address",
          "a multiple of 16 other than 0");
  require(span == 0 || span == 32 || span == 64 || span == 128, "swizzle_bytes",
          "0, 32, 64 or 128");
  uint64_t tile_bytes = element_bytes;
  for (uint32_t axis = 0; axis < info.rank; ++axis) {
    const std::string index = '[' + std::to_string(axis) + ']';
    require(info.extents[axis] - 1 <= UINT32_MAX, "extents" + index, "from 1 to 2^32");
    require(info.tile[axis] - 1 < max_tile_extent, "tile" + index, "from 1 to 256");
    require(axis == 0 || info.stride_bytes[axis] % chunk_bytes == 0, "stride_bytes" + index,
            "a multiple of 16");
    tile_bytes *= info.tile[axis];
  }
  const uint32_t row_bytes = info.tile[0] * element_bytes;
  require(row_bytes % chunk_bytes == 0, "tile[0] in bytes", "a multiple of 16");
  require(span == 0 || row_bytes <= span, "tile[0] in bytes", "at most swizzle_bytes");
  require(tile_bytes <= max_tile_bytes, "tile", "small enough for shared memory");

  tn_tensor_map_info signed_info = info;
  signed_info.size = map_signature;
  return std::bit_cast<tn_tensor_map>(signed_info);
}

std::optional<Tile> Tile::of(const void* map, const int32_t* at, const void* shared) {
  Tile tile;
  std::memcpy(&tile.info_, map, sizeof tile.info_);
  if (tile.info_.size != map_signature) return std::nullopt;
  tile.element_bytes_ = bytes_of(tile.info_.dtype);
  tile.corner_ = {at[0], at[1], at[2]};
  tile.shared_ = reinterpret_cast<uint64_t>(shared);
  return tile;
}

uint32_t Tile::rows() const {
  uint32_t count = 1;
  for (uint32_t axis = 1; axis < info_.rank; ++axis) count *= info_.tile[axis];
  return count;
}

uint32_t Tile::bytes() const { return rows() * row_bytes(); }

uint32_t Tile::shared_bytes() const {
  const uint32_t span = std::max(info_.swizzle_bytes, chunk_bytes);
  return (bytes() + span - 1) / span * span;
}

Tile::Row Tile::row(uint32_t index) const {
  const auto inside = [&](int64_t column) -> uint32_t {
    return std::clamp<int64_t>(column - corner_[0], 0, info_.tile[0]) * element_bytes_;
  };
  Row found{.first = inside(0),
            .end = inside(info_.extents[0]),
            .shared = shared_ + uint64_t{index} * row_bytes()};
  uint64_t address = info_.address + corner_[0] * element_bytes_ + found.first;
  for (uint32_t axis = 1; axis < info_.rank; index /= info_.tile[axis++]) {
    const auto coordinate = static_cast<uint64_t>(corner_[axis] + index % info_.tile[axis]);
    if (coordinate >= info_.extents[axis]) return found;
    address += coordinate * info_.stride_bytes[axis];
  }
  if (found.first < found.end) found.global = reinterpret_cast<std::byte*>(address);
  return found;
}

void Tile::for_global_rows(const std::function<void(const void*, uint64_t)>& visit) const {
  for (uint32_t index = 0; index < rows(); ++index) {
    if (const Row part = row(index); part.global != nullptr) {
      visit(part.global, part.end - part.first);
    }
  }
}

template <typename Move>
void Tile::for_pieces(Move move) const {
  for (uint32_t index = 0; index < rows(); ++index) {
    const Row part = row(index);
    for (uint32_t at = part.first; part.global != nullptr && at < part.end;) {
      const uint32_t count = std::min(chunk_bytes - at % chunk_bytes, part.end - at);
      move(reinterpret_cast<std::byte*>(swizzle(part.shared + at, info_.swizzle_bytes)),
           part.global + (at - part.first), count);
      at += count;
    }
  }
}

void Tile::load() const {
  std::memset(reinterpret_cast<void*>(shared_), 0, shared_bytes());
  for_pieces(
      [](void* shared, void* global, uint32_t count) { std::memcpy(shared, global, count); });
}

void Tile::store() const {
  for_pieces(
      [](void* shared, void* global, uint32_t count) { std::memcpy(global, shared, count); });
}

}  // namespace tenon::check
