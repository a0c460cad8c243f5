#include "driver/stream.hpp"

#include "driver/transfers.hpp"

namespace tenon::cpu {

void Event::record(WorkQueue& queue) {
  std::shared_ptr<Clock::time_point> time;
  if (timed_) {
    time = std::make_shared<Clock::time_point>();
    queue.push([time](const void* /*payload*/) { *time = Clock::now(); });
  }
  const std::lock_guard lock{mutex_};
  milestone_ = queue.end();
  time_ = std::move(time);
}

Milestone Event::milestone() const {
  const std::lock_guard lock{mutex_};
  return milestone_;
}

Event::Clock::time_point Event::time() const {
  const std::lock_guard lock{mutex_};
  milestone_.wait();  // Another thread may have recorded the event again.
  return *time_;
}

double Event::seconds_until(const Event& end) const {
  return std::chrono::duration<double>{end.time() - time()}.count();
}

void Stream::launch(const Kernel& kernel, const tn_launch_shape& /*shape*/, const void* arguments) {
  queue_.push([&pool = pool_, &kernel](const void* block) { kernel.run(pool, block); },
              {static_cast<const std::byte*>(arguments), kernel.argument_bytes()});
}

void Stream::copy(const Memory& to, uint64_t to_offset, const Memory& from, uint64_t from_offset,
                  uint64_t bytes) {
  queue_.push([&pool = pool_, to = to.data() + to_offset, from = from.data() + from_offset,
               bytes](const void* /*payload*/) { cpu::copy(pool, to, from, bytes); });
}

void Stream::copy_rows(const Memory& to, uint64_t to_offset, const Memory& from,
                       uint64_t from_offset, const tn_rows& rows) {
  queue_.push([&pool = pool_, to = to.data() + to_offset, from = from.data() + from_offset,
               rows](const void* /*payload*/) { cpu::copy_rows(pool, to, from, rows); });
}

void Stream::fill(const Memory& to, uint64_t offset, uint64_t bytes, uint32_t pattern,
                  uint32_t width) {
  queue_.push([&pool = pool_, to = to.data() + offset, bytes, pattern,
               width](const void* /*payload*/) { cpu::fill(pool, to, bytes, pattern, width); });
}

void Stream::wait(const Event& event) {
  queue_.push([milestone = event.milestone()](const void* /*payload*/) { milestone.wait(); });
}

}  // namespace tenon::cpu
