/// \file
/// Streams and events. Their members are the slots of plugin.h, which gives the contracts.
#pragma once

#include <chrono>

#include "driver/kernel.hpp"
#include "driver/work_queue.hpp"

namespace tenon::cpu {

class Event {
 public:
  explicit Event(uint32_t timed) : timed_{timed != 0} {}

  void record(WorkQueue& queue);
  Milestone milestone() const;
  uint32_t query() const { return milestone().reached() ? 1 : 0; }
  void synchronize() const { milestone().wait(); }
  double seconds_until(const Event& end) const;

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point time() const;

  bool timed_;
  mutable std::mutex mutex_;
  Milestone milestone_;
  /// Each recording has its own, which the queue writes even if the event is gone by then.
  std::shared_ptr<Clock::time_point> time_;
};

/// Each stream has a thread, which runs its work in order and calls on the pool for help.
class Stream {
 public:
  explicit Stream(ThreadPool& pool) : pool_{pool} {}

  void launch(const Kernel& kernel, const tn_launch_shape& shape, const void* arguments);
  void copy(const Memory& to, uint64_t to_offset, const Memory& from, uint64_t from_offset,
            uint64_t bytes);
  void copy_rows(const Memory& to, uint64_t to_offset, const Memory& from, uint64_t from_offset,
                 const tn_rows& rows);
  void fill(const Memory& to, uint64_t offset, uint64_t bytes, uint32_t pattern, uint32_t width);
  void record(Event& event) { event.record(queue_); }
  void wait(const Event& event);
  void synchronize() { queue_.synchronize(); }

  /// For a plugin that runs kernels in its own way.
  WorkQueue& queue() { return queue_; }

 private:
  ThreadPool& pool_;
  WorkQueue queue_;
};

}  // namespace tenon::cpu
