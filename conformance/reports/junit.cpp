#include "conformance/reports/documents.hpp"
#include "conformance/reports/text.hpp"
#include "core/support/text.hpp"

namespace tenon::conformance {
namespace {

std::string outcome_of(const Report& report, const CaseResult& result) {
  const std::string message = escape_markup(result.message);
  switch (result.status) {
    case Status::fail:
      return format("<failure message=\"{}\">rule: {}\nrerun it with: {}</failure>", message,
                    escape_markup(result.rule), escape_markup(report.rerun_line(result)));
    case Status::unsupported:
      return format("<skipped message=\"{}\"/>", message);
    case Status::incomplete:
      return format("<error message=\"{}\"/>", message);
    default:
      return message.empty() ? "" : format("<system-out>{}</system-out>", message);
  }
}

std::string property(std::string_view name, std::string_view value) {
  return format("      <property name=\"{}\" value=\"{}\"/>\n", name, escape_markup(value));
}

std::string describe_suite(const Report& report) {
  std::vector<CaseResult> cases = report.cases;
  const bool run_failed =
      report.count(Status::unsupported) == cases.size() || report.lacking() != 0;
  if (run_failed) cases.push_back({.name = "suite.run", .message = report.reason()});

  std::string xml = format(
      "  <testsuite name=\"tenon conform {}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" "
      "skipped=\"{}\">\n    <properties>\n",
      escape_markup(report.subject.id), cases.size(), report.count(Status::fail),
      report.count(Status::incomplete) + (run_failed ? 1 : 0), report.count(Status::unsupported));
  xml += property("verdict", name_of(report.verdict()));
  for (const auto& [name, value] : describe_environment(report)) xml += property(name, value);
  xml += property("seed", std::to_string(report.selection.seed));
  xml += "    </properties>\n";
  for (const CaseResult& result : cases) {
    xml += format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">{}</testcase>\n",
                  escape_markup(split(result.name, '.').front()), escape_markup(result.name),
                  static_cast<double>(result.microseconds) / 1e6, outcome_of(report, result));
  }
  return xml + "  </testsuite>\n";
}

}  // namespace

std::string to_junit(std::span<const Report> reports) {
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";
  for (const Report& report : reports) xml += describe_suite(report);
  return xml + "</testsuites>\n";
}

}  // namespace tenon::conformance
