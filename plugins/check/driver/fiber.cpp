#include "driver/fiber.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

// Boost's `fiber` class ends an unfinished fiber by unwinding it, which a kernel's frames cannot
// take. These are the two functions beneath it.
#include <boost/context/detail/fcontext.hpp>

#include <tenon/error.hpp>

#include "driver/system.hpp"

namespace tenon::check {
namespace {

using boost::context::detail::jump_fcontext;
using boost::context::detail::make_fcontext;
using boost::context::detail::transfer_t;

/// For spilled registers, the driver's services, and the unwinder.
constexpr uint64_t working_bytes = 128 << 10;
constexpr uint64_t usual_stack_bytes = 2 * working_bytes;

/// Stacks of the usual size. Mapping one and touching it costs more than most threads do.
struct SpareStacks {
  std::mutex mutex;
  std::vector<std::byte*> stacks;
};

SpareStacks& spares() {
  static auto& instance = *new SpareStacks;  // Threads may outlive static objects.
  return instance;
}

std::byte* take_stack(uint64_t bytes) {
  if (bytes == usual_stack_bytes) {
    const std::lock_guard lock{spares().mutex};
    if (std::vector<std::byte*>& stacks = spares().stacks; !stacks.empty()) {
      std::byte* const stack = stacks.back();
      stacks.pop_back();
      return stack;
    }
  }
  if (std::byte* stack = cpu::system::map_pages(bytes)) return stack;
  throw Error{TN_ERROR_OUT_OF_MEMORY,
              "cannot map a stack for each thread: use smaller private arrays or smaller blocks"};
}

struct Switch {
  Context* from;
  Context* to;
};

}  // namespace

void Context::switch_to(Context& next) {
  Switch handover{this, &next};
  const transfer_t back = jump_fcontext(next.resumption_, &handover);
  static_cast<Switch*>(back.data)->from->resumption_ = back.fctx;
}

Fiber::Fiber(uint64_t private_bytes, Body body, void* argument)
    : stack_bytes_{std::max(usual_stack_bytes, working_bytes + 2 * private_bytes)},
      stack_{take_stack(stack_bytes_)},
      body_{body},
      argument_{argument} {
  const auto start = [](transfer_t first) {
    const Switch handover = *static_cast<Switch*>(first.data);
    handover.from->resumption_ = first.fctx;
    const auto& self = *static_cast<Fiber*>(handover.to);
    self.body_(self.argument_);
  };
  // Stacks that all began at the end of a page would compete for a few of the cache's sets.
  const uint64_t stagger = stack_address() / usual_stack_bytes % 64 * 64;
  resumption_ = make_fcontext(stack_ + stack_bytes_ - stagger, stack_bytes_ - stagger, start);
}

Fiber::~Fiber() {
  if (stack_bytes_ != usual_stack_bytes) {
    cpu::system::unmap_pages(stack_, stack_bytes_);
    return;
  }
  const std::lock_guard lock{spares().mutex};
  spares().stacks.push_back(stack_);
}

}  // namespace tenon::check
