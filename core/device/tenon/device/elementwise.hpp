/// \file
/// `elementwise`: one function, applied to every element by the whole grid.
#pragma once

#include <tenon/device/work_split.hpp>

namespace tenon {
namespace detail {

/// Writes an operand's elements to memory.
template <typename T, i32 Rank, typename Source>
class Assignment {
 public:
  TN_INLINE Assignment(MemoryOperand<T, Rank> out, Source source, const Point<Rank>& extents)
      : out_(out),
        source_(source),
        chunks_(extents),
        packed_(out.template is_packed<width>() && source.template is_packed<width>()) {}

  /// Neighbouring threads take neighbouring vectors, so that a warp's accesses coalesce.
  TN_INLINE void run_interleaved() const {
    const i64 total = chunks_.count();
    const i32 threads = block_threads();
    const i64 block_share = i64{threads} * batch;
    for (i64 first = linear_block_idx() * block_share + linear_thread_idx(); first < total;
         first += grid_blocks() * block_share) {
      Point<Rank> at[batch];
      bool whole = packed_ && first + (batch - 1) * threads < total;
#pragma unroll
      for (i32 i = 0; i < batch; ++i) {
        at[i] = chunks_.start(first + i * threads);
        whole &= chunks_.length(at[i]) == width;
      }
      if (whole) {
        assign_batch(at, /*streaming=*/false);
        continue;
      }
      const i64 end = min(first + block_share, total);
#pragma nounroll
      for (i64 chunk = first; chunk < end; chunk += threads) {
        const Point<Rank> start = chunks_.start(chunk);
        assign(start, chunks_.length(start));
      }
    }
  }

  /// Each thread walks through consecutive memory, which a core's prefetcher follows.
  TN_INLINE void run_consecutive() const {
    const bool streaming = can_stream && packed_ &&
                           chunks_.count() >= streaming_bytes / vector_bytes &&
                           chunks_.in_row() >= streaming_row_bytes / vector_bytes;
    chunks_.for_each_run([&](Point<Rank> at, i64 end) {
      while (at.last() < end) {
        // Streaming stores must be aligned, so a short step leads up to them.
        const i32 skew =
            streaming ? reinterpret_cast<u64>(out_.address(at, 1)) / sizeof(T) % width : 0;
        if (packed_ && skew == 0) assign_batches(at, end, streaming);
        const auto count = static_cast<i32>(min(end - at.last(), i64{width - skew}));
        if (count > 0) assign(at, count);
        at.last() += count;
      }
    });
    // Streaming stores are not ordered by whatever tells the host that the kernel has finished.
    if (streaming) fence(Order::seq_cst, Scope::system);
  }

 private:
  static constexpr i32 width =
      lanes_for<(sizeof(T) > Source::widest_element ? sizeof(T) : Source::widest_element)>;
  static constexpr i32 vector_bytes = width * sizeof(T);
  /// How many vectors a thread loads before it uses the first.
  static constexpr i32 batch = target::runs_as_loops ? 2 : 4;

  /// An ordinary store first reads its cache line, which wastes up to a third of the memory's
  /// bandwidth. A streaming one does not, and pays for output that would not stay in cache anyway.
  static constexpr bool can_stream = target::runs_as_loops && vector_bytes >= 16 && sizeof(T) <= 8;
  static constexpr i64 streaming_bytes = 16 << 20;
  static constexpr i64 streaming_row_bytes = 4096;

  TN_INLINE void assign(const Point<Rank>& at, i32 count) const {
    out_.store(at, count, cast<T>(source_.template load<width>(at, count)));
  }

  TN_INLINE void assign_batch(const Point<Rank> (&at)[batch], bool streaming) const {
    const auto values = cast<T>(source_.template load_batch<width>(at));
    expand<batch>([&](auto... i) {
      if constexpr (can_stream) {
        if (streaming)
          return (stream_vector(out_.address(at[i], 1), values.template slice<width, i * width>()),
                  ...);
      }
      (store_vector(out_.address(at[i], 1), values.template slice<width, i * width>()), ...);
    });
  }

  /// Advances `at` over as many whole batches as lie before column `end`.
  TN_INLINE void assign_batches(Point<Rank>& at, i64 end, bool streaming) const {
#pragma nounroll
    for (; at.last() + batch * width <= end; at.last() += batch * width) {
      Point<Rank> starts[batch];
#pragma unroll
      for (i32 i = 0; i < batch; ++i) {
        starts[i] = at;
        starts[i].last() += i * width;
      }
      assign_batch(starts, streaming);
    }
  }

  MemoryOperand<T, Rank> out_;
  Source source_;
  Chunks<width, Rank> chunks_;
  bool packed_;
};

}  // namespace detail

/// Sets each element of `out` to `function` of the same element of each input, converted as by
/// `cast`. Every thread of the grid calls it, and any grid and block will do.
///
///     elementwise(sums, [](auto x, auto y) { return x + y; }, lhs, rhs);
///
/// `function` takes and returns `Simd` values, of several widths, and must treat each lane alone
/// and have no other effect. An input is a tensor, a `coordinate<Axis>` or `transformed(...)`. A
/// tensor has `out`'s rank and extents, where an extent of 1 broadcasts; it may be `out` itself,
/// but must not overlap it otherwise. Any strides and alignment are right, and a contiguous last
/// axis is fast.
template <detail::Viewable Out, typename Function, typename... Inputs>
TN_INLINE void elementwise(Out&& out, Function function, const Inputs&... inputs) {
  const auto destination = detail::view_of(out);
  const auto extents = detail::input_extents(destination);
  const detail::Assignment assignment{
      detail::output_operand(destination),
      detail::input_operand(transformed(function, inputs...), extents), detail::to_point(extents)};
  if constexpr (target::runs_as_loops) {
    assignment.run_consecutive();
  } else {
    assignment.run_interleaved();
  }
}

}  // namespace tenon
