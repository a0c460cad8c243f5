/// \file
/// Moves the keys and values of one step after another into shared memory.
#pragma once

#include <tenon/structured/staged_tile.hpp>
#include <tenon/structured/window_atom.hpp>

#include "kernels/attention/form.kernel.hpp"
#include "kernels/attention/staged.kernel.hpp"

namespace tenon::kernels::attention {

/// A chunk, or zeros. `from` is a valid address either way.
TN_INLINE Chunk load_chunk(const void* from, bool exists) {
  const Chunk chunk = Chunk::load_aligned(static_cast<const u32*>(from));
  return exists ? chunk : Chunk{};
}

/// Starts to copy the same.
template <bool is_asynchronous, typename T>
TN_INLINE void copy_chunk(T* to, const T* from, bool exists) {
  if constexpr (is_asynchronous) {
    intrinsic::async_copy_16(to, from, exists ? chunk_bytes : 0);
  } else {
    load_chunk(from, exists).store_aligned(reinterpret_cast<u32*>(to));
  }
}

/// Writes the chunk that starts at `column`, from `read(column)` before `end` and zeros after.
template <typename T>
TN_INLINE void gather_chunk(T* to, i32 column, i32 end, auto read) {
  using Elements = Simd<T, chunk_bytes / sizeof(T)>;
  Elements chunk{};
  if (column < end) {
    chunk = Elements::generate([&](int i) {
      const T element = read(min(column + i, end - 1));
      return column + i < end ? element : T{};
    });
  }
  chunk.store_aligned(to);
}

/// Where one thread's keys of the next step lie. It finds each place once for both tiles, and a
/// step ahead, so that no copy waits for the page table.
template <typename Form, StagedShape shape>
class KeyWalk {
  static constexpr int threads = shape.warps() * warp_size;

 public:
  /// How many neighbouring threads share a key.
  static constexpr int team = (shape.key_width | shape.value_width) % 64 == 0 ? 8 : 4;
  static constexpr int rounds = ceil_div(shape.step * team, threads);

  /// There is at least one key. The last stands in for any after it.
  TN_INLINE KeyWalk(const Tile& tile, Range keys) : tile_{tile}, left_{keys} { look_up(); }

  TN_INLINE bool is_over() const { return left_.size() <= 0; }

  TN_INLINE void advance() {
    left_.first += shape.step;
    if (!is_over()) look_up();
  }

  /// Calls `visit(round, row of the stage)` for each of the thread's keys.
  TN_INLINE static void for_each_key(auto visit) {
#pragma unroll
    for (int round = 0; round < rounds; ++round) {
      if (shape.step * team % threads != 0 && key_of(round) >= shape.step) break;
      visit(round, key_of(round));
    }
  }

  TN_INLINE const auto* row(const Rows& tensor, int round) const {
    return tile_.row_of<typename Form::Element>(tensor, places_[round]);
  }

 private:
  TN_INLINE static i32 key_of(int round) {
    return round * (threads / team) + u32(thread_idx().x) / team;
  }

  TN_INLINE void look_up() {
#pragma unroll
    for (int round = 0; round < rounds; ++round) {
      const i32 key = min(left_.first + key_of(round), left_.end - 1);
      places_[round] = place_of<Form::is_paged>(tile_.arguments.batch, tile_.sequence, key);
    }
  }

  const Tile& tile_;
  Range left_;
  KeyPlace places_[rounds];
};

/// Feeds a `StagedPipeline` with one of a walk's two tensors. The one that `is_second` moves the
/// walk on.
template <typename Form, StagedShape shape, typename Staged, bool is_second>
class KeyFeed {
  using T = typename Form::Element;
  using Walk = KeyWalk<Form, shape>;
  static constexpr int pass_columns = Walk::team * Staged::chunk_columns;
  static constexpr int passes = Staged::columns / pass_columns;
  /// Without asynchronous copies, the chunks of a double buffer wait in registers through a step.
  static constexpr bool holds = !shape.is_asynchronous && shape.stages > 1;
  static_assert(shape.chunked || !holds);

 public:
  TN_INLINE KeyFeed(Walk& walk, const Rows& tensor, i32 width)
      : walk_{walk}, tensor_{tensor}, width_{width} {}

  TN_INLINE void start(Staged& staged) {
    if (!holds && walk_.is_over()) return;
    for_each_chunk([&](int round, int pass, Position at) {
      const T* const row = walk_.row(tensor_, round);
      const bool exists = !shape.is_padded || at.column < width_;
      const T* const from = row + (exists ? at.column : 0);
      if constexpr (holds) {
        held_[round][pass] = load_chunk(from, exists);
      } else if constexpr (shape.chunked) {
        copy_chunk<shape.is_asynchronous>(staged.address(at), from, exists);
      } else {
        gather_chunk(staged.address(at), at.column, width_,
                     [&](i32 index) { return row[index * tensor_.column]; });
      }
    });
    if constexpr (is_second) walk_.advance();
  }

  TN_INLINE void land(Staged& staged) const {
    if constexpr (holds) {
      for_each_chunk([&](int round, int pass, Position at) {
        held_[round][pass].store_aligned(reinterpret_cast<u32*>(staged.address(at)));
      });
    }
  }

 private:
  TN_INLINE static void for_each_chunk(auto visit) {
    const i32 first = u32(thread_idx().x) % Walk::team * Staged::chunk_columns;
    Walk::for_each_key([&](int round, i32 row) {
#pragma unroll(shape.chunked ? passes : 1)
      for (int pass = 0; pass < passes; ++pass) {
        visit(round, pass, Position{row, first + pass * pass_columns});
      }
    });
  }

  Walk& walk_;
  const Rows& tensor_;
  i32 width_;
  Chunk held_[holds ? Walk::rounds : 1][holds ? passes : 1];
};

}  // namespace tenon::kernels::attention
