/// \file
/// `assert` for kernels. <cassert> and <assert.h> give the same macro.
#pragma once

#include <tenon/device/print.hpp>

namespace tenon::detail {

/// Waits, for a bounded time, until the host has read the ring up to `end`.
TN_INLINE void wait_until_read(u32 end) {
  // A core polls its own cache, and a GPU polls across a bus.
  constexpr i32 max_polls = target::runs_as_loops ? 1 << 28 : 1 << 18;
#pragma nounroll
  for (i32 polls = 0; polls < max_polls; ++polls) {
    const u32 consumed = atomic_load(&print_ring()->consumed, Order::relaxed, Scope::system);
    if (static_cast<i32>(consumed - end) >= 0) return;
  }
}

/// How far the host must read before a record that did not fit is worth another try. The records
/// that fill the ring may all be claimed, and none placed yet.
TN_INLINE u32 end_of_backlog() {
  const u32 consumed = atomic_load(&print_ring()->consumed, Order::relaxed, Scope::system);
  const u32 placed = atomic_load(&print_ring()->placed);
  return placed == consumed ? consumed + 1 : placed;
}

/// A trap can stop every other thread, and a record that one of them leaves half written hides the
/// records behind it. So where the host reads the ring as it fills, no thread traps until a message
/// has got through.
template <size_t N, typename... Values>
[[noreturn]] TN_INLINE void fail_assertion(const char (&place)[N], const Values&... message) {
  const bool is_live = print_ring()->is_live != 0;
  constexpr char colon[] = {sizeof...(Values) == 0 ? '\0' : ':'};
#pragma nounroll
  for (i32 tries = 0; tries < 4; ++tries) {
    const u32 end = write_record(print_record::Kind::assertion, place, block_idx(), ", thread ",
                                 thread_idx(), colon, Spaced<Values>{message}...);
    // A core's trap stops no other.
    if (!is_live || (end != 0 && target::runs_as_loops)) break;
    wait_until_read(end != 0 ? end : end_of_backlog());
    if (end != 0) break;
  }
  trap();
}

}  // namespace tenon::detail

#define TN_DETAIL_QUOTE(text) #text
#define TN_DETAIL_PLACE(line) __FILE__ ":" TN_DETAIL_QUOTE(line)

#ifdef NDEBUG
#define assert(condition, ...) static_cast<void>(0)
#else
/// `assert(condition)` or `assert(condition, message...)`. If the condition is false, the launch
/// fails with an error that gives the file, line, block and thread, and the message as `print`
/// writes it. Defining NDEBUG removes the check.
#define assert(condition, ...)                                    \
  (__builtin_expect(static_cast<bool>(condition), true)           \
       ? static_cast<void>(0)                                     \
       : ::tenon::detail::fail_assertion(                         \
             TN_DETAIL_PLACE(__LINE__) ": assertion `" #condition \
                                       "` failed in block " __VA_OPT__(, ) __VA_ARGS__))
#endif
