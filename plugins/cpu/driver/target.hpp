/// \file
/// The plugin's targets: `native`, the x86-64 levels, and `aarch64`.
#pragma once

#include <tenon/target.h>

namespace tenon::cpu {

inline constexpr uint32_t max_block_threads = 1024;
/// Shared memory is ordinary memory here. This leaves room for tiles that fill a second-level
/// cache.
inline constexpr uint32_t max_shared_bytes = 4 << 20;

/// Resolves a target on any host. The result lives as long as the process.
const tn_target* describe_target(const char* arch);

/// Whether `processor` has every instruction that code for `target` may use.
bool can_run(const tn_target& processor, const tn_target& target);

}  // namespace tenon::cpu
