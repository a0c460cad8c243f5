#include "driver/timeline.hpp"

#include <algorithm>
#include <chrono>

#include "driver/processor.hpp"

namespace tenon::cpu {

bool Timeline::spin_for(std::uint64_t goal) const {
  using Clock = std::chrono::steady_clock;
  // If the thread that is being waited for needs this processor, spinning only delays it.
  const int other = last_processor_.load(std::memory_order_relaxed);
  if (other >= 0 && other == system::current_processor()) return false;
  const auto deadline = Clock::now() + std::chrono::microseconds{100};
  do {
    for (int turn = 0; turn < 32; ++turn) {
      relax();
      if (now() >= goal) return true;
    }
  } while (Clock::now() < deadline);
  return false;
}

void Timeline::sleep_for(std::uint64_t goal) {
  std::unique_lock lock{mutex_};
  // The goal is published before the value is read, and `advance` does the reverse, so at least one
  // of the two sees the other.
  woken_.wait(lock, [&] {
    if (now() >= goal) return true;
    nearest_goal_ = std::min(nearest_goal_.load(), goal);
    return now() >= goal;
  });
}

void Timeline::wake() {
  {
    const std::lock_guard lock{mutex_};
    nearest_goal_ = no_goal;
  }
  woken_.notify_all();
}

}  // namespace tenon::cpu
