/// \file
/// Which of a block's accesses happen before which, by vector clocks.
///
/// An agent is a thread, or the copies that report to one transaction barrier. All agents share one
/// counter for their time, so a block's barrier needs no vector: it orders all that came before it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "driver/scheduler.hpp"

namespace tenon::check {

using Time = uint32_t;

/// For each agent, the time up to which its accesses are known to be over. Copies share the data.
class Clock {
 public:
  Time operator[](uint32_t agent) const {
    return times_ && agent < times_->size() ? (*times_)[agent] : 0;
  }
  bool is_empty() const { return !times_; }
  /// Whether the two share their data.
  bool operator==(const Clock&) const = default;

  std::size_t hash() const { return mix(reinterpret_cast<uint64_t>(times_.get())); }

  void join(const Clock& other);
  void advance(uint32_t agent, Time time);

 private:
  std::vector<Time>& own(std::size_t agents);

  std::shared_ptr<std::vector<Time>> times_;
};

/// An access that was made.
struct Stamp {
  static constexpr Time in_flight = UINT32_MAX;
  static constexpr uint32_t agent_bits = 32 - Site::index_bits;

  Time time = 0;
  uint32_t agent : agent_bits = 0;
  uint32_t site : Site::index_bits = 0;
};

class Ordering {
 public:
  explicit Ordering(uint32_t threads) : threads_(threads) {}

  Stamp stamp(Actor actor) const { return {now_, actor.thread, actor.site}; }
  /// Later stamps have the time that it returns, or more, and earlier ones less.
  Time tick() { return ++now_; }

  bool is_before(Stamp earlier, uint32_t thread) const {
    return earlier.time < barrier_time_ ||
           (earlier.agent == thread ? earlier.time != Stamp::in_flight
                                    : earlier.time <= threads_[thread].known[earlier.agent]);
  }
  bool is_from_this_block(Stamp stamp) const { return stamp.time >= block_time_; }

  void begin_block();
  void pass_barrier() { barrier_time_ = tick(); }
  void pass_warp_barrier(std::span<Thread* const> lanes);

  /// Adds all that the thread has done and knows of to `channel`.
  void release(uint32_t thread, Clock& channel);
  void acquire(uint32_t thread, const Clock& channel);

  /// `effects` are those of the site.
  void pass_fence(uint32_t thread, uint32_t effects);
  void pass_atomic(uint32_t thread, const void* address, uint32_t effects);

 private:
  struct Knowledge {
    Clock known;
    Clock fenced;    ///< What its relaxed writes release, since its last fence.
    Clock observed;  ///< What its next fence acquires, from its relaxed reads.
  };

  /// The lanes of a warp know the same and acquire the same, so they can share the result too.
  struct Acquisition {
    Clock known, channel, result;
  };

  Time now_ = 1;
  Time block_time_ = 1;
  Time barrier_time_ = 1;
  std::vector<Knowledge> threads_;
  std::unordered_map<const void*, Clock> atomics_;
  std::array<Acquisition, 16> recent_;  ///< By `Clock::hash`.
  bool has_fenced_ = false;
};

}  // namespace tenon::check
