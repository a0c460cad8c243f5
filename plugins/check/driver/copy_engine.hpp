/// \file
/// Bulk copies and their transaction barriers. A copy moves its bytes as late as it may: when a
/// thread would otherwise have to wait for it.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "driver/core.hpp"
#include "driver/tensor_map.hpp"

namespace tenon::check {

/// The members are the calls of a `BulkCopyAtom` and its barrier.
class CopyEngine {
 public:
  explicit CopyEngine(Core& core) : core_{core} {}

  void initialize(const Thread& thread, void* barrier, int32_t arrivals);
  void arrive(const Thread& thread, void* barrier, int32_t expected_bytes);
  void wait_for_phase(Thread& thread, void* barrier, int32_t parity);

  void load(const Thread& thread, void* shared, const void* map, const int32_t* at, void* barrier);
  void store(const Thread& thread, const void* map, const int32_t* at, const void* shared);
  void wait_for_stores(const Thread& thread, int32_t pending);

  /// A line of evidence for each barrier that threads are waiting at.
  std::string cite_stuck_barriers() const;
  /// Throws a finding if a copy has not finished.
  void end_block();

 private:
  struct Copy {
    Actor actor;
    Tile tile;
    SharedRange range;
    Time started;
  };

  struct Barrier {
    uint32_t agent;
    uint32_t site;  ///< Where it was initialised.
    int32_t arrivals;
    uint32_t phase = 0;
    // What the phase still lacks.
    int32_t missing_arrivals = arrivals;
    int64_t missing_bytes = 0;
    std::deque<Copy> loads;
    Clock arrived;   ///< What those who have arrived had done.
    Clock finished;  ///< The same, as of the end of the last phase.
    std::vector<Thread*> waiters;
  };

  Copy prepare(const Thread& thread, const void* map, const int32_t* at, const void* shared,
               Direction in_shared);
  Barrier& find(const Thread& thread, void* barrier);
  void finish_loads(Barrier& barrier);
  void end_phase_if_complete(Barrier& barrier);

  Core& core_;
  std::map<const void*, Barrier> barriers_;
  std::map<uint32_t, std::deque<Copy>> stores_;  ///< By thread.
};

}  // namespace tenon::check
