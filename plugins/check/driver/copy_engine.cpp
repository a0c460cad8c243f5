#include "driver/copy_engine.hpp"

namespace tenon::check {
namespace {

constexpr uint32_t barrier_bytes = 8;
constexpr uint32_t tile_alignment = 128;
constexpr uint32_t map_alignment = 64;

}  // namespace

void CopyEngine::initialize(const Thread& thread, void* barrier, int32_t arrivals) {
  core_.races.write(thread, core_.check_shared(
                                thread, {barrier, barrier_bytes, barrier_bytes, Direction::write}));
  const auto known = barriers_.find(barrier);
  const uint32_t agent = known != barriers_.end() ? known->second.agent
                                                  : core_.launch.block_threads() + barriers_.size();
  if (agent >> Stamp::agent_bits != 0) {
    throw Finding{"more transaction barriers than can be checked",
                  core_.launch.cite(thread, "initialises one more")};
  }
  barriers_.insert_or_assign(barrier, Barrier{agent, thread.site, arrivals});
}

CopyEngine::Barrier& CopyEngine::find(const Thread& thread, void* barrier) {
  const SharedRange range =
      core_.check_shared(thread, {barrier, barrier_bytes, barrier_bytes, Direction::read});
  const auto known = barriers_.find(barrier);
  if (known == barriers_.end()) {
    throw Finding{"uninitialised transaction barrier", core_.launch.cite(thread, "uses it"),
                  "call initialize() first, and pass a barrier() after it"};
  }
  core_.races.read(thread, range, 0);
  return known->second;
}

void CopyEngine::arrive(const Thread& thread, void* barrier, int32_t expected_bytes) {
  Barrier& state = find(thread, barrier);
  finish_loads(state);
  if (state.missing_arrivals <= 0) {
    throw Finding{"too many arrivals at a transaction barrier",
                  core_.launch.cite(thread, "arrives before the phase has ended") +
                      core_.launch.cite_site(state.site, "the barrier expects " +
                                                             count_of(state.arrivals, "arrival"))};
  }
  core_.ordering.release(thread.thread, state.arrived);
  --state.missing_arrivals;
  state.missing_bytes += expected_bytes;
  end_phase_if_complete(state);
  if (!state.waiters.empty()) finish_loads(state);
}

void CopyEngine::wait_for_phase(Thread& thread, void* barrier, int32_t parity) {
  Barrier& state = find(thread, barrier);
  const auto is_over = [&] { return ((state.phase ^ parity) & 1) != 0; };
  if (!is_over()) finish_loads(state);
  if (is_over()) {
    core_.ordering.acquire(thread.thread, state.finished);
    return;
  }
  state.waiters.push_back(&thread);
  core_.scheduler.sleep(thread, "a transaction barrier");
}

/// Only once they are all that the phase lacks.
void CopyEngine::finish_loads(Barrier& barrier) {
  while (barrier.missing_arrivals == 0 && !barrier.loads.empty()) {
    const Copy& copy = barrier.loads.front();
    copy.tile.load();
    core_.races.finish_write({barrier.agent, copy.actor.site}, copy.range);
    barrier.arrived.advance(barrier.agent, core_.ordering.tick() - 1);
    barrier.missing_bytes -= copy.tile.bytes();
    barrier.loads.pop_front();
    end_phase_if_complete(barrier);
  }
}

void CopyEngine::end_phase_if_complete(Barrier& barrier) {
  if (barrier.missing_arrivals != 0 || barrier.missing_bytes != 0) return;
  ++barrier.phase;
  barrier.missing_arrivals = barrier.arrivals;
  barrier.finished = barrier.arrived;
  for (Thread* waiter : barrier.waiters) {
    core_.ordering.acquire(waiter->thread, barrier.finished);
    core_.scheduler.wake(*waiter);
  }
  barrier.waiters.clear();
}

CopyEngine::Copy CopyEngine::prepare(const Thread& thread, const void* map, const int32_t* at,
                                     const void* shared, Direction in_shared) {
  const Region::Kind map_memory =
      core_.memory.check(thread, {map, sizeof(tn_tensor_map), map_alignment, Direction::read}).kind;
  const std::optional<Tile> tile = Tile::of(map, at, shared);
  if (!tile || map_memory == Region::Kind::stack || map_memory == Region::Kind::shared) {
    throw Finding{"invalid tensor map", core_.launch.cite(thread, "starts a copy with it"),
                  "encode it for this device, and take it as a `const TensorMap&` parameter"};
  }
  const Direction in_global = in_shared == Direction::read ? Direction::write : Direction::read;
  tile->for_global_rows([&](const void* row, uint64_t bytes) {
    core_.memory.check_global(thread, {row, bytes, 1, in_global});
  });
  return {thread, *tile,
          core_.check_shared(thread, {shared, tile->shared_bytes(), tile_alignment, in_shared}),
          core_.ordering.tick()};
}

void CopyEngine::load(const Thread& thread, void* shared, const void* map, const int32_t* at,
                      void* barrier) {
  Barrier& state = find(thread, barrier);
  const Copy copy = prepare(thread, map, at, shared, Direction::write);
  core_.races.start_write(thread, copy.range);
  state.loads.push_back(copy);
  if (!state.waiters.empty()) finish_loads(state);
}

void CopyEngine::store(const Thread& thread, const void* map, const int32_t* at,
                       const void* shared) {
  const Copy copy = prepare(thread, map, at, shared, Direction::read);
  core_.races.start_read(thread, copy.range);
  stores_[thread.thread].push_back(copy);
}

void CopyEngine::wait_for_stores(const Thread& thread, int32_t pending) {
  for (auto& stores = stores_[thread.thread]; std::ssize(stores) > std::max(pending, 0);
       stores.pop_front()) {
    const Copy& copy = stores.front();
    core_.races.finish_read(copy.actor, copy.range, copy.started);
    copy.tile.store();
  }
}

std::string CopyEngine::cite_stuck_barriers() const {
  std::string evidence;
  for (const auto& [address, barrier] : barriers_) {
    if (barrier.waiters.empty()) continue;
    evidence +=
        core_.launch.cite_site(barrier.site, "a barrier that was initialised here lacks " +
                                                 count_of(barrier.missing_arrivals, "arrival") +
                                                 " and " + count_of(barrier.missing_bytes, "byte"));
  }
  return evidence;
}

void CopyEngine::end_block() {
  const auto require_finished = [&](const std::deque<Copy>& copies) {
    if (copies.empty()) return;
    throw Finding{"missing wait",
                  core_.launch.cite(copies.front().actor, "started a copy that outlives its block"),
                  "wait for the copy before the block ends"};
  };
  for (const auto& [address, barrier] : barriers_) require_finished(barrier.loads);
  for (const auto& [thread, stores] : stores_) require_finished(stores);
  barriers_.clear();
}

}  // namespace tenon::check
