#include "core/runtime/progress.hpp"

#include <algorithm>

#include "core/runtime/queue.hpp"

namespace tenon::runtime {

void Backlog::add(const std::shared_ptr<Queue>& queue, std::uint64_t serial) {
  marks_.push_back({queue, serial});
}

bool Backlog::is_done(const Queue* behind) const {
  return std::all_of(marks_.begin(), marks_.end(), [&](const Mark& mark) {
    const auto queue = mark.queue.lock();
    return !queue || queue.get() == behind || queue->has_finished(mark.serial);
  });
}

void Backlog::wait() const {
  for (const Mark& mark : marks_) {
    if (const auto queue = mark.queue.lock()) queue->wait(mark.serial);
  }
}

void QueueList::add(const std::shared_ptr<Queue>& queue) {
  const std::scoped_lock lock{mutex_};
  std::erase_if(queues_, [](const std::weak_ptr<Queue>& old) { return old.expired(); });
  queues_.push_back(queue);
}

std::vector<std::shared_ptr<Queue>> QueueList::all() {
  std::vector<std::shared_ptr<Queue>> live;
  const std::scoped_lock lock{mutex_};
  for (const std::weak_ptr<Queue>& listed : queues_) {
    if (auto queue = listed.lock()) live.push_back(std::move(queue));
  }
  return live;
}

Backlog QueueList::backlog() {
  Backlog backlog;
  for (const std::shared_ptr<Queue>& queue : all()) {
    if (const std::uint64_t serial = queue->latest_unfinished()) backlog.add(queue, serial);
  }
  return backlog;
}

}  // namespace tenon::runtime
