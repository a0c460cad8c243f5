#include "driver/scheduler.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>

namespace tenon::check {
namespace {

/// A thread that stops keeps its fiber, so stopping at every chance would cost many.
constexpr uint32_t offers_per_turn = 4;

void assign_position(int32_t (&to)[3], tn_dim3 position) {
  to[0] = position.x;
  to[1] = position.y;
  to[2] = position.z;
}

}  // namespace

Scheduler::Scheduler(const Launch& launch, Block& block, const Service* services,
                     void* const* variables)
    : launch_{launch},
      warp_shift_{std::countr_zero(launch.warp_size)},
      threads_(launch.block_threads()),
      warps_(((threads_.size() - 1) >> warp_shift_) + 1) {
  for (uint32_t index = 0; index < threads_.size(); ++index) {
    Thread& thread = threads_[index];
    thread.thread = index;
    thread.block = &block;
    thread.view = {&thread, services, variables};
    assign_position(thread.view.thread_idx, position_of(index, launch.header().block));
  }
  // Neither may throw later, on a fiber.
  ready_.reserve(threads_.size());
  idle_fibers_.reserve(threads_.size());
}

void Scheduler::run(uint64_t index) {
  position_ = position_of(index, launch_.header().grid);
  random_state_ = mix(mix(launch_.seed + 1) + index);
  everyone_.live = threads_.size();
  for (Thread& thread : threads_) {
    assign_position(thread.view.block_idx, position_);
    ++warp_of(thread).live;
    ready_.push_back(&thread);
  }
  pass_on(home_);
  if (failure_) std::rethrow_exception(failure_);
}

void Scheduler::carry_threads(void* scheduler) {
  auto& self = *static_cast<Scheduler*>(scheduler);
  while (true) {
    Thread& thread = *self.running_;
    self.launch_.entry(self.launch_.arguments.data(), &thread.view);
    self.leave(self.everyone_);
    self.leave(self.warp_of(thread));
    Fiber& fiber = *std::exchange(thread.fiber, nullptr);
    self.idle_fibers_.push_back(&fiber);
    // It takes an idle fiber if it needs any, and so throws nothing.
    self.pass_on(fiber);
  }
}

void Scheduler::pass_on(Context& from) {
  Context* next = &home_;
  if (!ready_.empty()) {
    Thread*& chosen = ready_[random_below(ready_.size())];
    if (chosen->fiber == nullptr) chosen->fiber = &idle_fiber();
    running_ = std::exchange(chosen, ready_.back());
    ready_.pop_back();
    next = running_->fiber;
  }
  if (next != &from) from.switch_to(*next);
}

Fiber& Scheduler::idle_fiber() {
  if (idle_fibers_.empty()) {
    return fibers_.emplace_back(launch_.manifest.private_bytes, carry_threads, this);
  }
  Fiber& fiber = *idle_fibers_.back();
  idle_fibers_.pop_back();
  return fiber;
}

uint32_t Scheduler::random_below(uint32_t limit) {
  random_state_ = random_state_ * 6364136223846793005U + 1442695040888963407U;
  return (random_state_ >> 32) * limit >> 32;
}

Group* Scheduler::meet_block(Thread& thread) { return meet(thread, everyone_, "its block"); }

Group* Scheduler::meet_warp(Thread& thread) { return meet(thread, warp_of(thread), "its warp"); }

Group* Scheduler::meet(Thread& thread, Group& group, const char* waits_for) {
  if (!group.present.empty() && group.present.front()->site != thread.site) {
    const bool is_block = &group == &everyone_;
    throw Finding{is_block ? "divergent barrier" : "divergent warp operation",
                  launch_.cite(*group.present.front(), std::string{"waits for "} + waits_for) +
                      launch_.cite(thread, "waits here instead"),
                  is_block ? "every thread that has not returned must reach the same barrier"
                           : "every lane that has not returned must make the same call"};
  }
  group.present.push_back(&thread);
  if (group.present.size() == group.live) return &group;
  sleep(thread, waits_for);
  return std::exchange(thread.leads_meeting, false) ? &group : nullptr;
}

void Scheduler::leave(Group& group) {
  --group.live;
  if (group.live == 0 || group.present.size() < group.live) return;
  Thread& leader = *group.present.back();
  leader.leads_meeting = true;
  wake(leader);
}

void Scheduler::dismiss(Group& group) {
  for (Thread* thread : group.present) {
    if (thread != running_) wake(*thread);
  }
  group.present.clear();
}

void Scheduler::sleep(Thread& thread, const char* waits_for) {
  thread.waits_for = waits_for;
  pass_on(*thread.fiber);
}

void Scheduler::wake(Thread& thread) {
  thread.waits_for = nullptr;
  ready_.push_back(&thread);
}

void Scheduler::offer_turn(Thread& thread) {
  if (random_below(offers_per_turn) != 0) return;
  ready_.push_back(&thread);
  pass_on(*thread.fiber);
}

void Scheduler::abandon() {
  running_->fiber->switch_to(home_);
  std::abort();  // Nothing switches back.
}

std::string Scheduler::cite_waiting_threads() const {
  if (everyone_.live == 0) return {};
  std::map<uint32_t, std::vector<const Thread*>> by_site;
  for (const Thread& thread : threads_) {
    if (thread.fiber != nullptr) by_site[thread.site].push_back(&thread);
  }
  std::string evidence;
  for (const auto& [site, waiting] : by_site) {
    const Thread& first = *waiting.front();
    std::string deed = first.waits_for ? std::string{"waits for "} + first.waits_for : "spins";
    if (waiting.size() > 1) deed += ", with " + count_of(waiting.size() - 1, "other thread");
    evidence += launch_.cite(first, deed);
  }
  return evidence;
}

}  // namespace tenon::check
