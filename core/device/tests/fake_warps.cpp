#include "core/device/tests/fake_warps.hpp"

#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>
#include <ucontext.h>
#include <vector>

#include <tenon/device/intrinsics.hpp>

namespace tenon {
namespace {

enum class Stop { start, shuffle, ballot, warp_barrier, barrier, end };

// Unoptimised, with everything inlined, one frame takes tens of KiB.
constexpr std::size_t stack_bytes = std::size_t{512} << 10;
constexpr u32 garbage = 0xBAD0'BAD1;

struct Fiber {
  ucontext_t context{};
  std::unique_ptr<char[]> stack = std::make_unique_for_overwrite<char[]>(stack_bytes);
  u32 thread = 0;
  Stop stop = Stop::start;
  u32 offered = 0;
  std::size_t source_lane = 0;
  u64 received = 0;
};

struct RunningBlock {
  tn_launch_header header{};
  ucontext_t scheduler{};
  Fiber* current = nullptr;
  void (*kernel)() = nullptr;
} running;

u64 stop_at(Stop stop, u32 offered = 0, i32 source_lane = 0) {
  Fiber& self = *running.current;
  self.stop = stop;
  self.offered = offered;
  self.source_lane = static_cast<std::size_t>(source_lane);
  swapcontext(&self.context, &running.scheduler);
  return self.received;
}

void prepare(Fiber& fiber, u32 thread) {
  fiber.thread = thread;
  getcontext(&fiber.context);
  fiber.context.uc_stack.ss_sp = fiber.stack.get();
  fiber.context.uc_stack.ss_size = stack_bytes;
  const auto body = [] {
    running.kernel();
    stop_at(Stop::end);
  };
  makecontext(&fiber.context, +body, 0);
}

std::size_t nth(std::size_t turn, std::size_t count, testing::Schedule schedule) {
  return schedule == testing::Schedule::ascending ? turn : count - 1 - turn;
}

void exchange(std::span<Fiber> lanes) {
  u64 votes = 0;
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    if (lanes[lane].stop != lanes[0].stop) throw std::logic_error{"a warp's lanes parted ways"};
    if (lanes[lane].source_lane >= warp_size) throw std::logic_error{"a lane is out of range"};
    votes |= u64{lanes[lane].offered & 1} << lane;
  }
  for (Fiber& fiber : lanes) {
    const u32 value = fiber.source_lane < lanes.size() ? lanes[fiber.source_lane].offered : garbage;
    fiber.received = fiber.stop == Stop::ballot ? votes : value;
  }
}

void run_to_barrier(std::span<Fiber> lanes, testing::Schedule schedule) {
  do {
    for (std::size_t turn = 0; turn < lanes.size(); ++turn) {
      running.current = &lanes[nth(turn, lanes.size(), schedule)];
      swapcontext(&running.scheduler, &running.current->context);
    }
    exchange(lanes);
  } while (lanes[0].stop != Stop::barrier && lanes[0].stop != Stop::end);
}

}  // namespace

void testing::run_fake_block(tn_dim3 shape, Schedule schedule, void (*kernel)()) {
  running.header.block = shape;
  running.kernel = kernel;
  std::vector<Fiber> fibers(std::size_t{shape.x} * shape.y * shape.z);
  for (u32 thread = 0; thread < fibers.size(); ++thread) prepare(fibers[thread], thread);

  const std::size_t warps = (fibers.size() + warp_size - 1) / warp_size;
  while (fibers[0].stop != Stop::end) {
    for (std::size_t turn = 0; turn < warps; ++turn) {
      const auto rest = std::span{fibers}.subspan(nth(turn, warps, schedule) * warp_size);
      run_to_barrier(rest.size() > warp_size ? rest.first(warp_size) : rest, schedule);
    }
    for (const Fiber& fiber : fibers) {
      if (fiber.stop != fibers[0].stop) throw std::logic_error{"a warp missed a barrier"};
    }
  }
}

const tn_launch_header& detail::launch_header() { return running.header; }

i32 intrinsic::thread_idx_x() {
  return static_cast<i32>(running.current->thread % running.header.block.x);
}
i32 intrinsic::thread_idx_y() {
  const tn_dim3 shape = running.header.block;
  return static_cast<i32>(running.current->thread / shape.x % shape.y);
}
i32 intrinsic::thread_idx_z() {
  const tn_dim3 shape = running.header.block;
  return static_cast<i32>(running.current->thread / shape.x / shape.y);
}

void intrinsic::barrier() { stop_at(Stop::barrier); }
void intrinsic::warp_barrier() { stop_at(Stop::warp_barrier); }
u64 intrinsic::ballot(bool predicate) { return stop_at(Stop::ballot, predicate ? 1 : 0); }
u32 intrinsic::shuffle(u32 value, i32 lane) {
  return static_cast<u32>(stop_at(Stop::shuffle, value, lane));
}

}  // namespace tenon
