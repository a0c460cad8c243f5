/// \file
/// Remembers who last touched each byte of shared memory, and throws a finding for an access that
/// nothing orders behind it.
#pragma once

#include <vector>

#include "driver/memory_map.hpp"
#include "driver/ordering.hpp"

namespace tenon::check {

/// Bytes of shared memory, by `Region::offset_of`.
struct SharedRange {
  uint32_t offset;
  uint32_t bytes;
};

class RaceDetector {
 public:
  RaceDetector(const Launch& launch, const MemoryMap& memory, Ordering& ordering);

  /// The first `needed_bytes` must have been written.
  void read(Actor actor, SharedRange range, uint32_t needed_bytes);
  void write(Actor actor, SharedRange range);

  /// Between the two, any access is a finding. The write is then that of `agent`.
  void start_write(Actor actor, SharedRange range);
  void finish_write(Actor agent, SharedRange range);

  /// An engine's read, which sees only writes that were published. `started` is an
  /// `Ordering::tick` from before the start. Finishing finds any write that came between.
  void start_read(Actor actor, SharedRange range);
  void finish_read(Actor actor, SharedRange range, Time started);
  void publish_writes(uint32_t thread) { published_[thread] = ordering_.tick(); }

 private:
  /// Two readers are enough to catch a writer that is ordered behind only its own warp.
  struct Cell {
    Stamp writer;
    Stamp last_reader;
    Stamp other_reader;  ///< Of another thread, and of another warp if there is one.
  };
  /// A word has one cell until it is accessed in parts, and then one for each byte.
  struct Word {
    Cell whole;
    uint32_t parts = 0;  ///< Where those start in `parts_`, or 0.
  };

  template <typename Visit>
  void for_cells(SharedRange range, Visit visit);
  void note_reader(Cell& cell, Actor actor) const;
  void check_against_writer(const Cell& cell, Actor actor, Direction direction,
                            uint32_t offset) const;
  void check_against_readers(const Cell& cell, Actor actor, uint32_t offset) const;
  bool are_both_atomic(Stamp earlier, Actor actor) const;
  std::string cite(Stamp earlier, const std::string& deed) const;
  [[noreturn]] void report(Actor actor, Direction direction, uint32_t offset, Stamp earlier,
                           const char* earlier_deed) const;

  const Launch& launch_;
  const MemoryMap& memory_;
  Ordering& ordering_;
  std::vector<Word> words_;
  std::vector<Cell> parts_{1};
  std::vector<Time> published_;  ///< For each thread: its writes before this time are published.
};

}  // namespace tenon::check
