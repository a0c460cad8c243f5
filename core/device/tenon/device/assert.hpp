/// \file
/// `assert` for kernels. <cassert> and <assert.h> give the same macro.
#pragma once

#include <tenon/device/print.hpp>

namespace tenon::detail {

/// A trap can stop every other thread, and a record that one of them leaves half written hides the
/// records behind it. So wait, for a bounded time, until the host has read up to `end`.
TN_INLINE void wait_until_read(u32 end) {
  constexpr i32 max_polls = 1 << 17;
#pragma nounroll
  for (i32 polls = 0; polls < max_polls; ++polls) {
    const u32 consumed = atomic_load(&print_ring()->consumed, Order::relaxed, Scope::system);
    if (static_cast<i32>(consumed - end) >= 0) return;
  }
}

template <size_t N, typename... Values>
[[noreturn]] TN_INLINE void fail_assertion(const char (&place)[N], const Values&... message) {
  const LimitedString colon{":", sizeof...(Values) == 0 ? 0 : 1};
  const u32 end = write_record(print_record::Kind::assertion, place, block_idx(), ", thread ",
                               thread_idx(), colon, Spaced<Values>{message}...);
  if (target::has(Capability::live_print) && !target::runs_as_loops) wait_until_read(end);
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
