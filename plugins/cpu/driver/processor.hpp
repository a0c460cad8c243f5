/// \file
/// The instructions of the processor that this process runs on.
#pragma once

#include <string_view>

namespace tenon::cpu {

/// The name of the highest level in target.cpp that the processor and the system support.
std::string_view native_level();

/// Tells the core that this thread is spinning.
inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");  // `yield` takes no time at all on most cores.
#endif
}

}  // namespace tenon::cpu
