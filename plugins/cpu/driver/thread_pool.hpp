/// \file
/// Spreads a range of work over the device's threads.
#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <mutex>

#include "driver/system.hpp"
#include "driver/timeline.hpp"

namespace tenon::cpu {

class ThreadPool {
 public:
  /// `threads` counts the caller of `for_ranges`. The others start when they are first needed.
  explicit ThreadPool(unsigned threads) : threads_{threads} {}
  ~ThreadPool();

  /// Calls `body(first, count)` on ranges that cover 0 to `total`, here and on the pool's threads,
  /// and returns when all are done. Ranges are handed out in order, to whichever thread is free.
  /// Once a body returns false, no further range starts. It must not throw.
  ///
  /// The pool helps one caller at a time; another works alone until the pool is free.
  template <typename Body>
  void for_ranges(std::uint64_t total, const Body& body) {
    if (total == 1) {
      body(0, 1);
      return;
    }
    const auto call = [](const void* context, std::uint64_t first, std::uint64_t count) {
      return (*static_cast<const Body*>(context))(first, count);
    };
    Job job{.call = call, .context = &body, .total = total};
    run(job);
  }

 private:
  struct Job {
    bool (*call)(const void* context, std::uint64_t first, std::uint64_t count);
    const void* context;
    std::uint64_t total;
    std::atomic<std::uint64_t> next = 0;
  };

  void run(Job& job);
  void lead(Job& job);
  void help();
  /// Runs the job's next range, or returns false if there is none.
  bool run_range(Job& job) const;

  unsigned threads_;
  std::mutex leader_;
  std::atomic<Job*> job_ = nullptr;
  std::atomic<bool> stopping_ = false;
  Timeline announcements_;
  /// Helpers that have looked at `job_`, and those that have finished with it.
  alignas(128) std::atomic<std::uint64_t> arrivals_ = 0;
  Timeline departures_;
  std::list<system::Thread> helpers_;
};

}  // namespace tenon::cpu
