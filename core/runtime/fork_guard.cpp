#include "core/runtime/fork_guard.hpp"

#include <mutex>

#include "core/platform/system.hpp"

namespace tenon::runtime {
namespace {

bool forked = false;  // Written only while the child has one thread.

}  // namespace

void watch_for_forks() {
  static std::once_flag once;
  std::call_once(once, [] { platform::on_fork([] { forked = true; }); });
}

bool is_unusable_fork() { return forked; }

}  // namespace tenon::runtime
