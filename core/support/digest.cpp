#include "core/support/digest.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/support/text.hpp"

namespace tenon {

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string digest_parts(std::initializer_list<std::string_view> parts) {
  std::string digests;
  for (const std::string_view part : parts) digests += digest(part);
  return digest(digests);
}

}  // namespace tenon
