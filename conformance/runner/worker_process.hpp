/// \file
/// One worker, as the runner sees it.
#pragma once

#include <optional>
#include <string>

#include "conformance/runner/messages.hpp"
#include "core/platform/process.hpp"

namespace tenon::conformance {

/// Destroying it kills the worker.
class WorkerProcess {
 public:
  /// Throws TN_ERROR_SYSTEM if the program cannot be started.
  explicit WorkerProcess(const Job& job);

  /// The next message. Nothing once the worker has ended, or has been killed for sending none.
  std::optional<Message> receive(double seconds);

  // These three tell why `receive` gave nothing.
  bool exited_in_good_order() const { return !hung_for_ && exit_.succeeded(); }
  bool was_interrupted() const { return exit_.was_interrupted(); }
  /// `was killed by signal 11 (Segmentation fault)`, and the end of its standard error.
  std::string describe_end() const;

 private:
  platform::Process process_;
  platform::Exit exit_;
  std::optional<double> hung_for_;
};

}  // namespace tenon::conformance
