#include "conformance/runner/bring_up.hpp"

#include <algorithm>

#include "core/protocol/bring_up.hpp"
#include "core/support/text.hpp"

namespace tenon::conformance {

void refuse_if_in_bring_up(const Device& device) {
  if (!protocol::is_in_bring_up(device.info())) return;
  fail(TN_ERROR_NOT_CERTIFIED,
       "{0} is not certified: {1}\n  see what works with: tenon conform --device {0}", device.id(),
       device.info().unavailable);
}

void require_target_for(std::string_view rule, const Device& device) {
  const bool names_target = rule.starts_with("target-") || rule == "packages";
  if (!names_target || device.target().arch[0] != '\0') return;
  fail(TN_ERROR_NO_DEVICE, "{} is unavailable: {}", device.id(), device.info().unavailable);
}

std::string advise_on_bring_up(const Report& report) {
  std::vector<std::string> passed;
  std::size_t waiting = 0;
  std::string lack;
  for (const CaseResult& result : report.cases) {
    const std::size_t reason = result.message.find(protocol::bring_up_prefix);
    if (result.status == Status::pass) {
      passed.push_back(result.name);
    } else if (result.status == Status::incomplete && reason != std::string::npos) {
      ++waiting;
      lack = result.message.substr(reason + protocol::bring_up_prefix.size());
    }
  }
  if (waiting == 0) return "";
  const char* next = report.count(Status::fail) > 0
                         ? "fix the failures above: the other cases rest on memory"
                     : report.subject.target.ends_with(':')
                         ? "describe a target, and try it with `tenon compile`"
                         : "load and launch kernels, and start with --filter 'launch.*'";
  return format(
      "{} is in bring-up: {} cases wait for kernels, because {}\n  passing: {}\n"
      "  next: {} (docs/porting.md has the steps)",
      report.subject.id, waiting, lack, passed.empty() ? "nothing yet" : join(passed, ", "), next);
}

}  // namespace tenon::conformance
