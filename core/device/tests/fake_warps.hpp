/// \file
/// A test double of the thread and warp intrinsics, which runs one block as fibers on the host. The
/// build gives it a warp size through the macros of <tenon/device/target.hpp>.
#pragma once

#include <tenon/types.h>

namespace tenon::testing {

enum class Schedule { ascending, descending };

/// Runs `kernel` once for each thread. Each warp runs alone up to the next block barrier, and each
/// lane up to the next warp operation, so a missing barrier shows under one schedule or the other.
/// An absent lane's value is garbage. Throws if the lanes of a warp part ways.
void run_fake_block(tn_dim3 shape, Schedule schedule, void (*kernel)());

}  // namespace tenon::testing
