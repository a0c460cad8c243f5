/// \file
/// The one way in which the plugin's threads wait for each other.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "driver/system.hpp"

namespace tenon::cpu {

/// A counter that only grows. Whoever sees it reach a value sees all that was written before.
///
/// A waiter spins for about as long as waking it would take, and then sleeps. Advancing makes a
/// system call only when a sleeper's goal has been reached.
class Timeline {
 public:
  std::uint64_t now() const { return value_.load(); }

  void advance(std::uint64_t step = 1) {
    last_processor_.store(system::current_processor(), std::memory_order_relaxed);
    if (value_.fetch_add(step) + step >= nearest_goal_.load()) wake();
  }

  void wait_for(std::uint64_t goal) {
    if (now() < goal && !spin_for(goal)) sleep_for(goal);
  }

 private:
  static constexpr std::uint64_t no_goal = UINT64_MAX;

  bool spin_for(std::uint64_t goal) const;
  void sleep_for(std::uint64_t goal);
  void wake();

  alignas(128) std::atomic<std::uint64_t> value_ = 0;
  std::atomic<std::uint64_t> nearest_goal_ = no_goal;  ///< Among the sleepers.
  std::atomic<int> last_processor_ = -1;               ///< Where it was last advanced.
  std::mutex mutex_;
  std::condition_variable woken_;
};

}  // namespace tenon::cpu
