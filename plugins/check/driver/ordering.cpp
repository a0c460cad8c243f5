#include "driver/ordering.hpp"

#include <algorithm>

namespace tenon::check {

std::vector<Time>& Clock::own(std::size_t agents) {
  if (!times_) {
    times_ = std::make_shared<std::vector<Time>>();
  } else if (times_.use_count() > 1) {
    times_ = std::make_shared<std::vector<Time>>(*times_);
  }
  if (times_->size() < agents) times_->resize(agents);
  return *times_;
}

void Clock::join(const Clock& other) {
  if (!other.times_ || times_ == other.times_) return;
  const std::vector<Time>& theirs = *other.times_;
  if (!times_) {
    times_ = other.times_;
    return;
  }
  std::vector<Time>& ours = own(theirs.size());
  for (std::size_t agent = 0; agent < theirs.size(); ++agent) {
    ours[agent] = std::max(ours[agent], theirs[agent]);
  }
}

void Clock::advance(uint32_t agent, Time time) { own(agent + 1)[agent] = time; }

void Ordering::begin_block() {
  block_time_ = barrier_time_ = tick();
  // What the last block knew is harmless, since it is all in the past. It is only in the way.
  if (!atomics_.empty()) atomics_.clear();
  if (std::exchange(has_fenced_, false)) std::ranges::fill(threads_, Knowledge{});
}

void Ordering::pass_warp_barrier(std::span<Thread* const> lanes) {
  Clock together;
  const Clock* previous = nullptr;
  for (const Thread* lane : lanes) {
    const Clock& known = threads_[lane->thread].known;
    if (previous == nullptr || known != *previous) together.join(known);
    previous = &known;
  }
  for (const Thread* lane : lanes) together.advance(lane->thread, now_);
  for (const Thread* lane : lanes) threads_[lane->thread].known = together;
  tick();
}

void Ordering::release(uint32_t thread, Clock& channel) {
  channel.join(threads_[thread].known);
  channel.advance(thread, now_);
  tick();
}

void Ordering::acquire(uint32_t thread, const Clock& channel) {
  Clock& known = threads_[thread].known;
  Acquisition& recent = recent_[known.hash() % recent_.size()];
  if (recent.known != known || recent.channel != channel) {
    recent = {known, channel, known};
    recent.result.join(channel);
  }
  known = recent.result;
}

void Ordering::pass_fence(uint32_t thread, uint32_t effects) {
  has_fenced_ = true;
  if ((effects & Site::acquires) != 0) acquire(thread, threads_[thread].observed);
  if ((effects & Site::releases) != 0) release(thread, threads_[thread].fenced);
}

void Ordering::pass_atomic(uint32_t thread, const void* address, uint32_t effects) {
  Knowledge& own = threads_[thread];
  if ((effects & Site::reads) != 0) {
    if (const auto released = atomics_.find(address); released != atomics_.end()) {
      ((effects & Site::acquires) != 0 ? own.known : own.observed).join(released->second);
    }
  }
  if ((effects & Site::writes) == 0) return;
  if ((effects & Site::releases) != 0) {
    release(thread, atomics_[address]);
  } else if (!own.fenced.is_empty()) {
    atomics_[address].join(own.fenced);
  }
}

}  // namespace tenon::check
