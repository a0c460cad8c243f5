/// \file
/// The copies of `async_copy_16`. Each moves its bytes only when its thread waits for it.
#pragma once

#include <vector>

#include "driver/core.hpp"

namespace tenon::check {

class ThreadCopies {
 public:
  explicit ThreadCopies(Core& core) : core_{core} {}

  void start(const Thread& thread, void* to, const void* from, int32_t bytes);
  void commit(const Thread& thread) { ++queue_of(thread).groups; }
  void wait(const Thread& thread, int32_t pending);
  /// A block may end with copies that it never needed.
  void end_block();

 private:
  struct Copy {
    Actor actor;
    SharedRange range;
    void* to;
    const void* from;
    uint32_t bytes;
    int64_t group;
  };
  struct Queue {
    std::vector<Copy> copies;  ///< Oldest first.
    int64_t groups = 0;        ///< How many have been closed.
  };

  Queue& queue_of(const Thread& thread);
  void finish(const Copy& copy);

  Core& core_;
  std::vector<Queue> queues_;  ///< For each thread; empty in a kernel that has no such copy.
};

}  // namespace tenon::check
