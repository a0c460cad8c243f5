/// \file
/// Runs cases in a worker process, and starts another whenever one crashes, hangs or loses its
/// device. The calling process needs to load no plugin.
#pragma once

#include <functional>

#include "conformance/runner/report.hpp"

namespace tenon::conformance {

struct RunOptions {
  /// Ends the run at the first required case that fails, and leaves the rest out of the report.
  bool stop_at_refusal = false;
  /// Called as each case ends.
  std::function<void(const CaseResult& result, std::size_t done, std::size_t total)> progress;
};

/// Whatever keeps the run from starting or going on is the report's `problem`.
Report run_suite(const Selection& selection, const RunOptions& options);

}  // namespace tenon::conformance
