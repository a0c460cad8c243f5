/// \file
/// Knowing when the work that is queued on a device now will have finished. This is what lets a
/// buffer or a kernel be released at any time, whichever streams are still using it.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace tenon::runtime {

class Queue;

/// The work that some queues had been given at one moment.
class Backlog {
 public:
  void add(const std::shared_ptr<Queue>& queue, std::uint64_t serial);

  /// Never waits. Work on `behind` does not count, since whatever is queued there next follows it.
  bool is_done(const Queue* behind = nullptr) const;
  /// A failure of the work is kept for its stream's next synchronisation.
  void wait() const;

 private:
  struct Mark {
    std::weak_ptr<Queue> queue;  ///< A queue finishes its work before it goes.
    std::uint64_t serial;
  };

  std::vector<Mark> marks_;
};

/// The queues of one device.
class QueueList {
 public:
  void add(const std::shared_ptr<Queue>& queue);
  std::vector<std::shared_ptr<Queue>> all();
  Backlog backlog();

 private:
  std::mutex mutex_;
  std::vector<std::weak_ptr<Queue>> queues_;
};

}  // namespace tenon::runtime
