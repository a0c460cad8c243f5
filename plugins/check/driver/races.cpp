#include "driver/races.hpp"

namespace tenon::check {
namespace {

constexpr uint32_t word_bytes = 4;

}  // namespace

RaceDetector::RaceDetector(const Launch& launch, const MemoryMap& memory, Ordering& ordering)
    : launch_{launch},
      memory_{memory},
      ordering_{ordering},
      words_(memory.shared_bytes() / word_bytes),
      published_(launch.block_threads()) {}

template <typename Visit>
void RaceDetector::for_cells(SharedRange range, Visit visit) {
  const uint32_t end = range.offset + range.bytes;
  for (uint32_t offset = range.offset; offset < end;) {
    Word& word = words_[offset / word_bytes];
    const bool is_whole = word.parts == 0 && offset % word_bytes == 0 && end - offset >= word_bytes;
    if (!is_whole && word.parts == 0) {
      word.parts = parts_.size();
      parts_.insert(parts_.end(), word_bytes, word.whole);
    }
    visit(is_whole ? word.whole : parts_[word.parts + offset % word_bytes], offset);
    offset += is_whole ? word_bytes : 1;
  }
}

inline void RaceDetector::check_against_writer(const Cell& cell, Actor actor, Direction direction,
                                               uint32_t offset) const {
  if (ordering_.is_before(cell.writer, actor.thread) || are_both_atomic(cell.writer, actor)) return;
  report(actor, direction, offset, cell.writer, "wrote it");
}

inline void RaceDetector::check_against_readers(const Cell& cell, Actor actor,
                                                uint32_t offset) const {
  for (const Stamp reader : {cell.last_reader, cell.other_reader}) {
    if (ordering_.is_before(reader, actor.thread) || are_both_atomic(reader, actor)) continue;
    report(actor, Direction::write, offset, reader, "read it");
  }
}

inline void RaceDetector::note_reader(Cell& cell, Actor actor) const {
  // A reader that comes before this one is covered by it.
  if (!ordering_.is_before(cell.last_reader, actor.thread)) {
    const auto is_stranger = [&](Stamp reader) {
      return (reader.agent ^ actor.thread) >= launch_.warp_size;
    };
    if (is_stranger(cell.last_reader) || !is_stranger(cell.other_reader) ||
        ordering_.is_before(cell.other_reader, actor.thread)) {
      cell.other_reader = cell.last_reader;
    }
  }
  cell.last_reader = ordering_.stamp(actor);
}

void RaceDetector::read(Actor actor, SharedRange range, uint32_t needed_bytes) {
  for_cells(range, [&](Cell& cell, uint32_t offset) {
    if (!ordering_.is_from_this_block(cell.writer) && offset - range.offset < needed_bytes) {
      throw Finding{"read of unwritten shared memory",
                    launch_.cite(actor, "reads " + memory_.describe_shared(offset)),
                    "write it first; if another thread does, put a barrier between the two"};
    }
    check_against_writer(cell, actor, Direction::read, offset);
    note_reader(cell, actor);
  });
}

void RaceDetector::write(Actor actor, SharedRange range) {
  for_cells(range, [&](Cell& cell, uint32_t offset) {
    check_against_writer(cell, actor, Direction::write, offset);
    check_against_readers(cell, actor, offset);
    cell.writer = ordering_.stamp(actor);
  });
}

void RaceDetector::start_write(Actor actor, SharedRange range) {
  write(actor, range);
  for_cells(range, [](Cell& cell, uint32_t /*offset*/) { cell.writer.time = Stamp::in_flight; });
}

void RaceDetector::finish_write(Actor agent, SharedRange range) {
  for_cells(range, [&](Cell& cell, uint32_t /*offset*/) { cell.writer = ordering_.stamp(agent); });
}

void RaceDetector::start_read(Actor actor, SharedRange range) {
  for_cells(range, [&](const Cell& cell, uint32_t offset) {
    check_against_writer(cell, actor, Direction::read, offset);
    const Stamp writer = cell.writer;
    if (ordering_.is_from_this_block(writer) && writer.agent < published_.size() &&
        writer.time >= published_[writer.agent]) {
      throw Finding{"unpublished write to shared memory",
                    launch_.cite(actor, "has an atom read " + memory_.describe_shared(offset)) +
                        cite(writer, "wrote it"),
                    "call the atom's publish_writes() between the write and the barrier"};
    }
  });
}

void RaceDetector::finish_read(Actor actor, SharedRange range, Time started) {
  for_cells(range, [&](Cell& cell, uint32_t offset) {
    if (cell.writer.time >= started) {
      throw Finding{"missing wait",
                    cite(cell.writer, "writes " + memory_.describe_shared(offset)) +
                        launch_.cite(actor, "has an atom read it, which has not finished"),
                    "wait for the atom before the memory is used again"};
    }
    note_reader(cell, actor);
  });
}

bool RaceDetector::are_both_atomic(Stamp earlier, Actor actor) const {
  const Site* sites = launch_.manifest.sites;
  return (sites[earlier.site].effects & sites[actor.site].effects & Site::atomic) != 0;
}

std::string RaceDetector::cite(Stamp earlier, const std::string& deed) const {
  if (earlier.agent < published_.size()) return launch_.cite({earlier.agent, earlier.site}, deed);
  return launch_.cite_site(earlier.site, "a bulk copy " + deed);
}

void RaceDetector::report(Actor actor, Direction direction, uint32_t offset, Stamp earlier,
                          const char* earlier_deed) const {
  const std::string access =
      launch_.cite(actor, (direction == Direction::read ? "reads " : "writes ") +
                              memory_.describe_shared(offset));
  if (earlier.time == Stamp::in_flight) {
    throw Finding{"missing wait", access + cite(earlier, "started a copy into it"),
                  "wait for the copy first"};
  }
  throw Finding{"race on shared memory", access + cite(earlier, earlier_deed),
                earlier.agent < published_.size() ? "put a barrier between the two"
                                                  : "wait for the copy's barrier first"};
}

}  // namespace tenon::check
