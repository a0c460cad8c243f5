#include "conformance/runner/certificate.hpp"

#include "conformance/runner/messages.hpp"
#include "core/protocol/archive.hpp"
#include "core/support/cache.hpp"
#include "core/support/text.hpp"

namespace tenon::conformance {
namespace {

constexpr FileFormat certificate_format{cache::certificate_kind, 1};

}  // namespace

std::optional<Report> certificate_of(const Report& report) {
  Report gate = report;
  gate.selection.tier = Tier::gate;
  std::erase_if(gate.cases, [](const CaseResult& result) { return result.tier != Tier::gate; });
  const bool is_whole =
      !gate.filtered && gate.problem.empty() && gate.count(Status::incomplete) == 0;
  if (!is_whole || gate.count(Status::pass) + gate.count(Status::fail) == 0) return std::nullopt;
  return gate;
}

bool store_certificate(const Report& certificate) {
  return cache::store(certificate_format, certificate.subject.fingerprint,
                      protocol::encode(certificate));
}

std::optional<Report> load_certificate(const Subject& subject) {
  const std::optional<std::string> payload = cache::load(certificate_format, subject.fingerprint);
  if (!payload) return std::nullopt;
  Report report;
  try {
    report = protocol::decode<Report>(*payload);
  } catch (const Error&) {
    return std::nullopt;
  }
  if (report.subject.fingerprint != subject.fingerprint) return std::nullopt;
  report.subject = subject;  // Another device of the same model may have earned it.
  return certificate_of(report);
}

std::string gate_lock_path(const Subject& subject) {
  const std::string folder = cache::make_folder(cache::certificate_kind);
  return folder.empty() ? "" : format("{}/{}.lock", folder, subject.fingerprint);
}

}  // namespace tenon::conformance
