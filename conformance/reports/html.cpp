#include <algorithm>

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
:root { color-scheme: light dark; --page: #fff; --text: #1f2328; --faint: #636c76; --line: #d8dee4;
  --panel: #f6f8fa; --pass: #1a7f37; --fail: #cf222e; --incomplete: #9a6700; }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #0d1117; --text: #e6edf3; --faint: #9198a1; --line: #30363d; --panel: #161b22;
    --pass: #3fb950; --fail: #ff7b72; --incomplete: #d29922; }
}
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2.5rem auto; padding: 0 1rem;
  background: var(--page); color: var(--text); overflow-wrap: anywhere; }
code, pre { font: 13px/1.5 ui-monospace, monospace; }
pre { white-space: pre-wrap; margin: .4rem 0; }
h1 { margin: 0; font-size: 1.7rem; line-height: 1.25; }
h2 { margin: 2.2rem 0 .6rem; font-size: 1.1rem; }
p { margin: .25rem 0; }
small, th, .note, footer { color: var(--faint); font-weight: 400; }
.pass { --tone: var(--pass); }
.fail { --tone: var(--fail); }
.incomplete { --tone: var(--incomplete); }
.unsupported { --tone: var(--faint); }
article { margin-top: 2rem; }
article + article { break-before: page; margin-top: 4rem; }
header { display: flex; flex-wrap: wrap; gap: 1rem; justify-content: space-between;
  align-items: center; border-top: 5px solid var(--tone); padding: 1.2rem 0; }
header div { flex: 1 1 20rem; }
.verdict { background: var(--tone); color: var(--page); padding: .4rem 1.2rem; border-radius: 6px;
  font-size: 1.3rem; text-transform: uppercase; letter-spacing: .06em; }
.counts { display: grid; grid-template-columns: repeat(auto-fit, minmax(8rem, 1fr)); gap: .7rem; }
.counts div { background: var(--panel); border-radius: 6px; padding: .6rem 1rem; }
.counts b { display: block; font-size: 1.6rem; color: var(--tone); }
section { background: var(--panel); border-left: 4px solid var(--tone); padding: .7rem 1rem;
  margin: .7rem 0; break-inside: avoid; }
.chip { display: inline-block; color: var(--tone); border: 1px solid; border-radius: 1rem;
  padding: 0 .65rem; margin: 0 .35rem .4rem 0; font-size: 13px; }
.chip.unsupported { border-style: dashed; }
table { border-collapse: collapse; width: 100%; table-layout: fixed; }
th, td { text-align: left; vertical-align: top; padding: .25rem .8rem .25rem 0; }
tr, details { border-top: 1px solid var(--line); }
.facts th { width: 9rem; }
summary { cursor: pointer; padding: .4rem 0; }
summary span { float: right; }
details table { margin-bottom: .8rem; font-size: 14px; }
.status { color: var(--tone); }
td.status { width: 6.5rem; }
td.time { width: 4.5rem; text-align: right; color: var(--faint); }
footer { margin: 3rem 0; font-size: 13px; }
</style>
)";

std::string describe_verdict(const Report& report) {
  const Subject& subject = report.subject;
  std::string html = format(
      "<header class=\"{0}\"><div><small>Tenon conformance report, {1} tier</small>\n"
      "<h1>{2}</h1><p><code>{3}</code><p>{4}</div><b class=\"verdict\">{0}</b></header>\n"
      "<div class=\"counts\">",
      name_of(report.verdict()), name_of(report.selection.tier),
      escape_markup(subject.model.empty() ? subject.id : subject.model), escape_markup(subject.id),
      report.verdict() == Status::pass ? "Every case that applies to this device passed."
                                       : escape_markup(report.reason()));
  for (const auto& [status, caption] : {std::pair{Status::pass, "passed"},
                                        {Status::fail, "failed"},
                                        {Status::unsupported, "unsupported"},
                                        {Status::incomplete, "incomplete"}}) {
    const std::size_t count = report.count(status);
    html += format("<div class=\"{}\"><b>{}</b>{}</div>",
                   name_of(count > 0 ? status : Status::unsupported), count, caption);
  }
  return html + "</div>\n";
}

std::string describe_failures(const Report& report) {
  if (report.count(Status::fail) == 0) return "";
  std::string html = "<h2>Failures</h2>\n";
  for (const CaseResult& result : report.cases) {
    if (result.status != Status::fail) continue;
    html += format(
        "<section class=\"fail\"><b>{}</b> <small>breaks the rule <code>{}</code></small>"
        "<pre>{}</pre><small>Rerun it with</small> <code>{}</code></section>\n",
        escape_markup(result.name), escape_markup(result.rule), escape_markup(result.message),
        escape_markup(report.rerun_line(result)));
  }
  return html;
}

/// What the cases that need `capability` showed, and the words for it.
std::pair<Status, const char*> judge_capability(const Report& report, tn_capabilities capability) {
  const auto any = [&](Status status) {
    return std::ranges::any_of(report.cases, [&](const CaseResult& result) {
      return result.status == status && (result.needs & capability) != 0;
    });
  };
  if (report.lacking() & capability) return {Status::fail, "required, not claimed"};
  if (!(report.subject.capabilities & capability)) return {Status::unsupported, "not claimed"};
  if (any(Status::fail)) return {Status::fail, "failed"};
  if (any(Status::incomplete) || !any(Status::pass)) return {Status::incomplete, "not checked"};
  return {Status::pass, "checked"};
}

std::string describe_capabilities(const Report& report) {
  if (report.cases.empty()) return "";
  std::string html = "<h2>Capabilities</h2>\n";
  for (tn_capabilities capability = 1; capability != 0; capability <<= 1) {
    for (const std::string& name : capability_names(capability)) {
      const auto [status, words] = judge_capability(report, capability);
      html += format("<span class=\"chip {}\"><b>{}</b> {}</span>\n", name_of(status), name, words);
    }
  }
  return html;
}

std::string describe_subject(const Report& report) {
  auto rows = describe_environment(report);
  rows.emplace_back("seed", std::to_string(report.selection.seed));
  std::string html = "<h2>What was tested</h2>\n<table class=\"facts\">\n";
  for (auto& [name, value] : rows) {
    std::ranges::replace(name, '_', ' ');
    html += format("<tr><th>{}<td><code>{}</code>\n", name, escape_markup(value));
  }
  return html + "</table>\n";
}

/// It starts unfolded if a case in it needs the reader's attention.
std::string describe_area(std::string_view name, const Report& area) {
  const Status worst = area.count(Status::fail) > 0 ? Status::fail
                       : area.count(Status::incomplete) + area.count_scaled_down() > 0
                           ? Status::incomplete
                       : area.count(Status::pass) > 0 ? Status::pass
                                                      : Status::unsupported;
  std::string html =
      format("<details{}><summary><b>{}</b><span class=\"status {}\">{}</span></summary><table>\n",
             worst == Status::fail || worst == Status::incomplete ? " open" : "",
             escape_markup(name), name_of(worst), describe_counts(area));
  for (const CaseResult& result : area.cases) {
    html += format(
        "<tr><td class=\"status {0}\">{0}<td><code>{1}</code><td class=\"note\">{2}"
        "<td class=\"time\">{3:.2f} s\n",
        name_of(result.status), escape_markup(result.name),
        escape_markup(result.message.empty() ? result.rule : split(result.message, '\n').front()),
        static_cast<double>(result.microseconds) / 1e6);
  }
  return html + "</table></details>\n";
}

std::string describe_cases(const Report& report) {
  std::vector<std::pair<std::string_view, Report>> areas;
  for (const CaseResult& result : report.cases) {
    const std::string_view name = split(result.name, '.').front();
    auto area = std::ranges::find(areas, name, [](const auto& entry) { return entry.first; });
    if (area == areas.end()) area = areas.insert(area, {name, Report{}});
    area->second.cases.push_back(result);
  }
  std::string html = areas.empty() ? "" : "<h2>Cases</h2>\n";
  for (const auto& [name, area] : areas) html += describe_area(name, area);
  return html;
}

std::string describe_fleet(std::span<const Report> reports) {
  std::string html = format("<h1>Tenon conformance of {} devices</h1><p><table>\n", reports.size());
  for (const Report& report : reports) {
    html += format("<tr><td class=\"status {0}\">{0}<td><code>{1}</code><td class=\"note\">{2}\n",
                   name_of(report.verdict()), escape_markup(report.subject.id),
                   describe_counts(report));
  }
  return html + "</table>\n";
}

}  // namespace

std::string to_html(std::span<const Report> reports) {
  const bool is_single = reports.size() == 1;
  std::string html = format("{}<title>Tenon conformance of {}: {}</title>\n{}", head,
                            is_single ? escape_markup(reports[0].subject.id) : "all devices",
                            name_of(verdict_on(reports)), is_single ? "" : describe_fleet(reports));
  for (const Report& report : reports) {
    html += format("<article>\n{}{}{}{}{}</article>\n", describe_verdict(report),
                   describe_failures(report), describe_capabilities(report),
                   describe_subject(report), describe_cases(report));
  }
  return html +
         "<footer>Each case checks one rule of Tenon's plugin ABI against values that the host "
         "computed. A case is unsupported only where it needs a capability that the device does "
         "not claim.</footer>\n</html>\n";
}

}  // namespace tenon::conformance
