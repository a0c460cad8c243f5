#include "cli/conform_json.hpp"

#include <algorithm>
#include <cstdio>
#include <map>

#include "cli/user_files.hpp"
#include "conformance/reports/text.hpp"
#include "core/support/names.hpp"
#include "core/support/text.hpp"

namespace tenon::cli {
namespace {

using namespace conformance;

constexpr int report_schema = 1;

/// What a comparison looks at, by name.
struct SavedReport {
  std::map<std::string, std::string> facts, statuses, messages;
};

SavedReport read_report(const std::string& path) {
  const auto refuse = [&] {
    fail(TN_ERROR_INVALID_ARGUMENT,
         "{} is not one device's report; write one with: tenon conform --json", path);
  };
  const auto member = [&]<typename T>(const Json& json, std::string_view name, const T&) {
    if (const auto* object = std::get_if<Json::Object>(&json.value)) {
      for (const auto& [key, value] : *object) {
        if (key == name && std::holds_alternative<T>(value.value)) return std::get<T>(value.value);
      }
    }
    refuse();
    return T{};
  };
  const std::string text;
  const Json report = parse_json(read_input(path));
  if (member(report, "schema", std::uint64_t{}) != report_schema) refuse();

  SavedReport saved;
  for (const char* name : {"device", "verdict"}) saved.facts[name] = member(report, name, text);
  for (const auto& [name, fact] : member(report, "environment", Json::Object{})) {
    if (const auto* words = std::get_if<std::string>(&fact.value)) saved.facts[name] = *words;
    if (const auto* number = std::get_if<std::uint64_t>(&fact.value)) {
      saved.facts[name] = std::to_string(*number);
    }
  }
  for (const Json& entry : member(report, "cases", Json::Array{})) {
    const std::string name = member(entry, "name", text);
    const std::string status = member(entry, "status", text);
    const std::string message = saved.messages[name] = member(entry, "message", text);
    saved.statuses[name] = status == "pass" && !message.empty() ? "scaled down" : status;
  }
  return saved;
}

struct Change {
  std::string name, before, after;
};

std::vector<Change> changes_between(std::map<std::string, std::string> before,
                                    std::map<std::string, std::string> after) {
  for (const auto& entry : before) after.try_emplace(entry.first, "absent");
  std::vector<Change> changes;
  for (const auto& [name, now] : after) {
    const std::string& earlier = before.try_emplace(name, "absent").first->second;
    if (earlier != now) changes.push_back({name, earlier, now});
  }
  return changes;
}

}  // namespace

Json to_json(const Report& report) {
  Json::Object environment;
  for (const auto& [name, value] : describe_environment(report))
    environment.emplace_back(name, value);
  environment.emplace_back("seed", report.selection.seed);
  Json::Array cases;
  for (const CaseResult& result : report.cases) {
    const std::vector<std::string> needs = capability_names(result.needs);
    Json::Object entry{{"name", result.name},
                       {"status", std::string{name_of(result.status)}},
                       {"message", result.message},
                       {"rule", result.rule},
                       {"needs", Json::Array(needs.begin(), needs.end())},
                       {"seconds", static_cast<double>(result.microseconds) / 1e6}};
    if (result.scaled_down) entry.emplace_back("scaled_down", true);
    if (result.status == Status::fail) entry.emplace_back("rerun", report.rerun_line(result));
    cases.emplace_back(std::move(entry));
  }
  return Json::Object{{"schema", report_schema},
                      {"device", report.subject.id},
                      {"environment", std::move(environment)},
                      {"verdict", std::string{name_of(report.verdict())}},
                      {"reason", report.reason()},
                      {"passed", report.count(Status::pass)},
                      {"failed", report.count(Status::fail)},
                      {"unsupported", report.count(Status::unsupported)},
                      {"incomplete", report.count(Status::incomplete)},
                      {"cases", std::move(cases)}};
}

Json to_json(std::span<const Report> reports) {
  Json::Array each;
  for (const Report& report : reports) each.push_back(to_json(report));
  return Json::Object{{"schema", report_schema},
                      {"verdict", std::string{name_of(verdict_on(reports))}},
                      {"reports", std::move(each)}};
}

Exit compare_reports(const std::string& old_path, const std::string& new_path) {
  const SavedReport before = read_report(old_path);
  SavedReport after = read_report(new_path);
  std::string text;
  bool newly_fails = false;
  for (const Change& change : changes_between(before.facts, after.facts)) {
    newly_fails |= change.name.ends_with("verdict") && change.after == "fail";
    text += format("{}: {} -> {}\n", change.name, change.before, change.after);
  }
  const std::vector<Change> changes = changes_between(before.statuses, after.statuses);
  std::size_t worse = 0;
  for (const Change& change : changes) {
    const bool is_worse = change.before == "pass" || change.after == "fail";
    const std::string& message = after.messages[change.name];
    worse += is_worse ? 1 : 0;
    text += format("{:<8}{}: {} -> {}{}\n", is_worse ? "worse" : "changed", change.name,
                   change.before, change.after, message.empty() ? "" : format(" ({})", message));
  }
  text += format("cases changed: {}, for the worse: {}", changes.size(), worse);
  std::puts(printable(text).c_str());
  return worse == 0 && !newly_fails ? Exit::done : Exit::failed;
}

}  // namespace tenon::cli
