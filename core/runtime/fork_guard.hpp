/// \file
/// Drivers do not survive a fork.
#pragma once

namespace tenon::runtime {

/// Call it before starting a driver. From then on, a forked child counts as unusable.
void watch_for_forks();
/// Whether this is a child that was forked after a driver had started. Its threads, locks and
/// device contexts are its parent's, so it may not even release them.
bool is_unusable_fork();

}  // namespace tenon::runtime
