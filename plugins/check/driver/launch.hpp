/// \file
/// What the blocks of one launch share, and the words in which they report a bug.
#pragma once

#include <atomic>
#include <span>
#include <stdexcept>
#include <string>

#include <tenon/plugin.h>

#include "device/services.hpp"
#include "driver/heap.hpp"

namespace tenon::check {

/// A thread, by its linear index in its block, at a site of the manifest.
struct Actor {
  uint32_t thread;
  uint32_t site;
};

/// A bug in the kernel. It ends the launch.
class Finding : public std::runtime_error {
 public:
  /// `advice` says how to put it right, and may be empty.
  Finding(const std::string& kind, const std::string& evidence, const std::string& advice = "")
      : std::runtime_error{kind}, details{evidence + (advice.empty() ? "" : "\n  " + advice)} {}

  std::runtime_error details;  ///< Whole lines, each behind a line break.
};

/// Ends a block because another has a finding.
struct Abandonment {};

struct Launch {
  const Manifest& manifest;
  Entry entry;
  std::span<const std::byte> arguments;
  const Heap& heap;
  uint32_t warp_size;
  uint64_t seed;
  std::atomic<bool> has_failed = false;

  const tn_launch_header& header() const {
    return *reinterpret_cast<const tn_launch_header*>(arguments.data());
  }
  uint32_t block_threads() const { return header().block.x * header().block.y * header().block.z; }
  const Site& site_of(Actor actor) const { return manifest.sites[actor.site]; }

  /// A line of evidence: `FILE:LINE:COLUMN: thread (X, Y, Z) DEED`.
  std::string cite(Actor actor, const std::string& deed) const;
  /// The same for a doer that is no thread.
  std::string cite_site(uint32_t site, const std::string& sentence) const;
};

/// The position whose linear index, with x varying fastest, is `index`.
inline tn_dim3 position_of(uint64_t index, tn_dim3 extents) {
  return {static_cast<uint32_t>(index % extents.x),
          static_cast<uint32_t>(index / extents.x % extents.y),
          static_cast<uint32_t>(index / extents.x / extents.y)};
}

std::string describe(tn_dim3 position);
/// `1 byte`, `4 bytes`.
std::string count_of(int64_t count, const char* noun);

}  // namespace tenon::check
