#include "conformance/runner/runner.hpp"

#include <algorithm>

#include "conformance/runner/worker_process.hpp"
#include "core/support/text.hpp"

namespace tenon::conformance {
namespace {

class Run {
 public:
  Run(const Selection& selection, const RunOptions& options)
      : options_{options}, job_{.selection = selection}, report_{.selection = selection} {}

  Report finish() && {
    try {
      do {
        WorkerProcess worker{job_};
        accept_plan(worker);
        follow(worker);
      } while (!finished());
    } catch (const Error& error) {
      report_.cause = error.status();
      report_.problem = error.what();
    }
    return std::move(report_);
  }

 private:
  bool finished() const { return job_.first == report_.cases.size(); }

  double running_seconds() const { return static_cast<double>(job_.selection.limits.seconds); }
  /// For starting a driver, for compiling, and for the longest cases.
  double slow_seconds() const { return std::max(150.0, 5 * running_seconds()); }

  void accept_plan(WorkerProcess& worker) {
    std::optional<Message> message = worker.receive(slow_seconds());
    if (!message) {
      fail(TN_ERROR_DRIVER, "the process that looked for the device {}", worker.describe_end());
    }
    Report& plan = message->plan;
    if (!plan.problem.empty()) throw Error{plan.cause, plan.problem};
    if (report_.subject.fingerprint.empty()) {
      report_ = std::move(plan);
      job_.selection.device = report_.subject.id;
    } else if (plan.subject.fingerprint != report_.subject.fingerprint) {
      fail(TN_ERROR_BUSY, "the plugin, its driver or Tenon changed while the suite was running");
    }
  }

  /// Records results until the cases or the worker end.
  void follow(WorkerProcess& worker) {
    using enum Message::Kind;
    Message last{.kind = running};
    while (!finished() && last.kind != abandoned) {
      const bool is_slow =
          last.kind == loading || last.kind == loading_ahead || last.kind == running_long;
      std::optional<Message> message = worker.receive(is_slow ? slow_seconds() : running_seconds());
      if (!message) {
        account_for_end(worker, last);
        return;
      }
      last = std::move(*message);
      if (last.kind == ended || last.kind == abandoned) record(last.result);
    }
  }

  void account_for_end(const WorkerProcess& worker, const Message& last) {
    CaseResult result = report_.cases[job_.first];
    if (worker.was_interrupted()) {
      fail(TN_ERROR_SYSTEM, "the process that ran {} {}", result.name, worker.describe_end());
    }
    if (last.kind == Message::Kind::loading_ahead) {
      job_.load_ahead = false;  // The next worker finds out whose kernel it was.
    } else if (last.kind == Message::Kind::exiting && worker.exited_in_good_order()) {
      record(last.result);
    } else {
      result.status = Status::fail;
      result.cause = TN_OK;
      result.message = format("the process {}", worker.describe_end());
      record(result);
    }
  }

  void record(const CaseResult& result) {
    report_.cases[job_.first++] = result;
    if (options_.progress) options_.progress(result, job_.first, report_.cases.size());
    if (options_.stop_at_refusal && result.refuses()) report_.cases.resize(job_.first);
  }

  const RunOptions& options_;
  Job job_;
  Report report_;
};

}  // namespace

Report run_suite(const Selection& selection, const RunOptions& options) {
  return Run{selection, options}.finish();
}

}  // namespace tenon::conformance
