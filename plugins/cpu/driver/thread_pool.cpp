#include "driver/thread_pool.hpp"

#include <algorithm>

namespace tenon::cpu {

ThreadPool::~ThreadPool() {
  stopping_ = true;
  announcements_.advance();
  helpers_.clear();
}

bool ThreadPool::run_range(Job& job) const {
  // Ranges shrink towards the end, so that few are handed out and yet all threads finish together.
  const std::uint64_t smallest = std::max<std::uint64_t>(job.total / (64 * threads_), 1);
  std::uint64_t first = job.next.load(std::memory_order_relaxed);
  std::uint64_t count = 0;
  do {
    const std::uint64_t left = job.total - first;
    if (left == 0) return false;
    count = std::min(std::max(left / (3 * threads_), smallest), left);
  } while (!job.next.compare_exchange_weak(first, first + count, std::memory_order_relaxed));
  if (!job.call(job.context, first, count)) job.next = job.total;
  return true;
}

void ThreadPool::run(Job& job) {
  if (threads_ == 1) {
    job.call(job.context, 0, job.total);
    return;
  }
  std::unique_lock leading{leader_, std::defer_lock};
  while (!leading.try_lock()) {
    if (!run_range(job)) return;
  }
  lead(job);
}

void ThreadPool::lead(Job& job) {
  while (helpers_.size() + 1 < std::min<std::uint64_t>(threads_, job.total)) {
    helpers_.emplace_back("tenon-worker", [this] { help(); });
  }
  job_ = &job;
  announcements_.advance();
  while (run_range(job)) {
  }
  // Wait only for helpers that may have seen the job, so that one still waking delays nothing.
  job_ = nullptr;
  for (std::uint64_t settled = 0; settled != arrivals_;) {
    settled = arrivals_;
    departures_.wait_for(settled);
  }
}

void ThreadPool::help() {
  while (true) {
    const std::uint64_t seen = announcements_.now();
    if (stopping_) return;
    if (job_ != nullptr) {
      ++arrivals_;
      if (Job* job = job_) {
        while (run_range(*job)) {
        }
      }
      departures_.advance();
    }
    announcements_.wait_for(seen + 1);
  }
}

}  // namespace tenon::cpu
