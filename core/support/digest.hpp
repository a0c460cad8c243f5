/// \file
/// Content hashes, for cache keys and checksums. They guard against accidents, not attackers.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace tenon {

inline constexpr std::size_t digest_length = 32;

/// 128 bits of XXH3, in hexadecimal.
std::string digest(std::string_view bytes);
/// The digest of several parts, in which the boundaries between them count.
std::string digest_parts(std::initializer_list<std::string_view> parts);

}  // namespace tenon
