#include "driver/transfers.hpp"

#include <algorithm>
#include <cstring>

namespace tenon::cpu {
namespace {

/// About what one thread moves in the time that it takes to wake another.
constexpr uint64_t piece_bytes = 256 << 10;

/// Calls `body(first, count)` on ranges of `items`, each of which moves `item_bytes`.
template <typename Body>
void in_pieces(ThreadPool& pool, uint64_t items, uint64_t item_bytes, const Body& body) {
  const uint64_t per_piece = std::max<uint64_t>(piece_bytes / item_bytes, 1);
  const uint64_t pieces = std::max<uint64_t>(items / per_piece, 1);
  pool.for_ranges(pieces, [&](uint64_t first, uint64_t count) {
    const uint64_t end = first + count == pieces ? items : (first + count) * per_piece;
    body(first * per_piece, end - first * per_piece);
    return true;
  });
}

template <typename Word>
void fill_words(ThreadPool& pool, std::byte* to, uint64_t bytes, uint32_t pattern) {
  in_pieces(pool, bytes / sizeof(Word), sizeof(Word), [&](uint64_t first, uint64_t count) {
    std::fill_n(reinterpret_cast<Word*>(to) + first, count, static_cast<Word>(pattern));
  });
}

}  // namespace

void copy(ThreadPool& pool, std::byte* to, const std::byte* from, uint64_t bytes) {
  in_pieces(pool, bytes, 1,
            [&](uint64_t first, uint64_t count) { std::memcpy(to + first, from + first, count); });
}

void copy_rows(ThreadPool& pool, std::byte* to, const std::byte* from, const tn_rows& rows) {
  in_pieces(pool, rows.count, rows.bytes, [&](uint64_t first, uint64_t count) {
    for (uint64_t row = first; row < first + count; ++row) {
      std::memcpy(to + row * rows.to_pitch, from + row * rows.from_pitch, rows.bytes);
    }
  });
}

void fill(ThreadPool& pool, std::byte* to, uint64_t bytes, uint32_t pattern, uint32_t width) {
  if (width == 1 || pattern == 0) {
    fill_words<uint8_t>(pool, to, bytes, pattern);
  } else if (width == 2) {
    fill_words<uint16_t>(pool, to, bytes, pattern);
  } else {
    fill_words<uint32_t>(pool, to, bytes, pattern);
  }
}

}  // namespace tenon::cpu
