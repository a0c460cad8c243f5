#include "conformance/reports/documents.hpp"
#include "conformance/reports/text.hpp"
#include "core/support/names.hpp"
#include "core/support/text.hpp"

namespace tenon::conformance {
namespace {

constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --pass: #1a7f37; --fail: #cf222e; --incomplete: #9a6700; }
@media (prefers-color-scheme: dark) {
  :root { --pass: #3fb950; --fail: #ff7b72; --incomplete: #d29922; }
}
body { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin-top: 2rem; font-size: 1.15rem; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; vertical-align: top; padding: .25rem 1rem .25rem 0; }
tr { border-bottom: 1px solid #8883; }
th, .status, .rule { white-space: nowrap; }
code, pre { font: 13px/1.5 ui-monospace, monospace; }
pre { white-space: pre-wrap; margin: .4rem 0; }
h1, p, pre, .value { overflow-wrap: anywhere; }
section { border-left: 3px solid var(--fail); padding-left: 1rem; margin: 1rem 0; }
.pass { color: var(--pass); }
.fail { color: var(--fail); font-weight: 600; }
.incomplete { color: var(--incomplete); }
.unsupported { color: #888; }
</style>
)";

std::string describe_failures(const Report& report) {
  if (report.count(Status::fail) == 0) return "";
  std::string html = "<h2>Failures</h2>\n";
  for (const CaseResult& result : report.cases) {
    if (result.status != Status::fail) continue;
    html += format(
        "<section><b>{}</b>, under the rule <code>{}</code><pre>{}</pre>"
        "Rerun it with <code>{}</code></section>\n",
        escape_markup(result.name), escape_markup(result.rule), escape_markup(result.message),
        escape_markup(report.rerun_line(result)));
  }
  return html;
}

std::string describe_subject(const Report& report) {
  auto rows = describe_environment(report);
  rows.emplace_back("seed", std::to_string(report.selection.seed));
  rows.emplace_back("capabilities", join(capability_names(report.subject.capabilities), ", "));
  std::string html = "<h2>What was tested</h2>\n<table>\n";
  for (const auto& [name, value] : rows) {
    html += format("<tr><th>{}<td class=\"value\">{}\n", name, escape_markup(value));
  }
  return html + "</table>\n";
}

std::string describe_cases(const Report& report) {
  std::string html = "<h2>Cases</h2>\n<table>\n<tr><th>Case<th>Status<th>Rule<th>Note\n";
  for (const CaseResult& result : report.cases) {
    html += format(
        "<tr><td><code>{0}</code><td class=\"status {1}\">{1}<td class=\"rule\">{2}<td "
        "class=\"value\">{3}\n",
        escape_markup(result.name), name_of(result.status), escape_markup(result.rule),
        escape_markup(split(result.message, '\n').front()));
  }
  return html + "</table>\n";
}

}  // namespace

std::string to_html(const Report& report) {
  const std::string reason = report.verdict() == Status::fail && report.count(Status::fail) > 0
                                 ? ""
                                 : escape_markup(report.reason());
  return format(
      "{0}<title>Tenon conformance: {1}</title>\n"
      "<h1>{1}: <span class=\"{2}\">{2}</span></h1>\n"
      "<p>Tenon's conformance suite, {3} tier: {4}.\n<p>{5}\n{6}{7}{8}</html>\n",
      head, escape_markup(report.subject.id), name_of(report.verdict()),
      name_of(report.selection.tier), describe_counts(report), reason, describe_failures(report),
      describe_subject(report), describe_cases(report));
}

}  // namespace tenon::conformance
