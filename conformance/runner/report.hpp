/// \file
/// What a run of the suite found, and what follows from it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tenon/types.h>

#include "conformance/runner/limits.hpp"

namespace tenon::conformance {

/// The full tier includes the gate.
enum class Tier : std::uint8_t { gate, full };

/// A verdict is one of these too, but never `unsupported`.
enum class Status : std::uint8_t {
  incomplete,  ///< Something other than the device's behaviour kept it from a result.
  pass,
  fail,
  unsupported,  ///< It needs a capability that the device does not claim.
};

std::string_view name_of(Tier tier);
std::string_view name_of(Status status);

inline constexpr std::uint64_t default_seed = 1;

/// Which cases to run, on what.
struct Selection {
  std::string device;  ///< A selector.
  Tier tier = Tier::gate;
  std::string filter = "*";
  std::uint64_t seed = default_seed;
  Limits limits = {};
  std::uint64_t shard = 0;  ///< Of the cases that pass the filter, this one and every `shards`th.
  std::uint64_t shards = 1;
  tn_capabilities required = 0;  ///< The run fails on a device that does not claim these.
};

/// What was tested. Its strings come from the plugin, and may hold any bytes.
struct Subject {
  std::string id;
  std::string model;
  std::string uuid;
  std::string driver;
  std::string target;
  std::string plugin;
  std::string plugin_digest;
  std::string compiler;
  std::string suite;
  tn_capabilities capabilities = 0;
  std::string fingerprint;  ///< The digest of all that a certificate is tied to.
};

struct CaseResult {
  std::string name;
  std::string rule;
  Tier tier = Tier::gate;
  tn_capabilities needs = 0;  ///< None for a required case.
  Status status = Status::incomplete;
  tn_status cause = TN_OK;  ///< Of a case that is incomplete.
  std::string message;
  std::uint64_t microseconds = 0;
  bool scaled_down = false;  ///< Whether the size limit kept it from checking all that it would.

  /// Whether it bars the device from the kernel library.
  bool refuses() const { return status == Status::fail && needs == 0; }
};

struct Report {
  Selection selection;
  Subject subject;
  std::vector<CaseResult> cases;
  bool filtered = false;    ///< Whether the filter or the shard left out some of the tier.
  tn_status cause = TN_OK;  ///< Of `problem`.
  std::string problem;      ///< Why the run did not start or could not go on; usually empty.

  std::size_t count(Status status) const;
  std::size_t count_scaled_down() const;
  /// The required capabilities that the device does not claim.
  tn_capabilities lacking() const;
  Status verdict() const;
  /// Why the verdict is not `pass`, in a few words; empty if it is.
  std::string reason() const;
  /// The command line that runs one case again, on the same data.
  std::string rerun_line(const CaseResult& result) const;
};

/// The worst of their verdicts.
Status verdict_on(std::span<const Report> reports);

}  // namespace tenon::conformance
