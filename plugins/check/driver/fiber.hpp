/// \file
/// Stacks to run a kernel's threads on, and the switch between them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tenon::check {

/// Somewhere that code can stop and later go on: a fiber, or the system's thread that started one.
class Context {
 public:
  /// Call it on the running context. It returns once some context switches back.
  void switch_to(Context& next);

 private:
  friend class Fiber;
  void* resumption_ = nullptr;
};

/// Destroying a fiber runs nothing of what is on its stack.
class Fiber : public Context {
 public:
  using Body = void (*)(void* argument);

  /// `body` starts at the first switch to the fiber, and never returns. Throws if memory is short.
  Fiber(uint64_t private_bytes, Body body, void* argument);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  uint64_t stack_address() const { return reinterpret_cast<uint64_t>(stack_); }
  uint64_t stack_bytes() const { return stack_bytes_; }

 private:
  uint64_t stack_bytes_;
  std::byte* stack_;
  Body body_;
  void* argument_;
};

}  // namespace tenon::check
