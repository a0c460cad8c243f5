/// \file
/// Copies and fills, which use every thread once they are large enough to gain by it.
#pragma once

#include <tenon/types.h>

#include "driver/thread_pool.hpp"

namespace tenon::cpu {

void copy(ThreadPool& pool, std::byte* to, const std::byte* from, uint64_t bytes);
void copy_rows(ThreadPool& pool, std::byte* to, const std::byte* from, const tn_rows& rows);
/// With the low `width` bytes of `pattern`. `width` is 1, 2 or 4, and divides `to` and `bytes`.
void fill(ThreadPool& pool, std::byte* to, uint64_t bytes, uint32_t pattern, uint32_t width);

}  // namespace tenon::cpu
