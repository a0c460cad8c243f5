#include "driver/thread_copies.hpp"

#include <cstring>

namespace tenon::check {
namespace {

constexpr uint32_t copy_bytes = 16;

}  // namespace

ThreadCopies::Queue& ThreadCopies::queue_of(const Thread& thread) {
  if (queues_.empty()) queues_.resize(core_.launch.block_threads());
  return queues_[thread.thread];
}

void ThreadCopies::start(const Thread& thread, void* to, const void* from, int32_t bytes) {
  const auto count = static_cast<uint32_t>(bytes);
  if (count > copy_bytes) {
    throw Finding{"invalid asynchronous copy",
                  core_.launch.cite(thread, "copies " + count_of(bytes, "byte")),
                  "copy from 0 to 16 bytes"};
  }
  const SharedRange range =
      core_.check_shared(thread, {to, copy_bytes, copy_bytes, Direction::write});
  if (count != 0) core_.memory.check_global(thread, {from, count, copy_bytes, Direction::read});
  core_.races.start_write(thread, range);
  Queue& queue = queue_of(thread);
  queue.copies.push_back({thread, range, to, from, count, queue.groups});
}

void ThreadCopies::wait(const Thread& thread, int32_t pending) {
  Queue& queue = queue_of(thread);
  auto next = queue.copies.begin();
  for (; next != queue.copies.end() && next->group < queue.groups - pending; ++next) finish(*next);
  queue.copies.erase(queue.copies.begin(), next);
}

void ThreadCopies::end_block() {
  for (Queue& queue : queues_) {
    for (const Copy& copy : queue.copies) finish(copy);
    queue.copies.clear();
  }
}

void ThreadCopies::finish(const Copy& copy) {
  std::memset(copy.to, 0, copy_bytes);
  if (copy.bytes != 0) std::memcpy(copy.to, copy.from, copy.bytes);
  core_.races.finish_write(copy.actor, copy.range);
}

}  // namespace tenon::check
