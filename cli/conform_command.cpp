#include <algorithm>
#include <cstdio>

#include "cli/command.hpp"
#include "cli/conform_json.hpp"
#include "cli/numbers.hpp"
#include "cli/probe.hpp"
#include "cli/user_files.hpp"
#include "conformance/reports/documents.hpp"
#include "conformance/reports/text.hpp"
#include "conformance/runner/bring_up.hpp"
#include "conformance/runner/certificate.hpp"
#include "conformance/runner/runner.hpp"
#include "core/support/files.hpp"
#include "core/support/names.hpp"
#include "core/support/text.hpp"

namespace tenon::cli {
namespace {

using namespace conformance;

std::uint64_t whole_number(const Arguments& arguments, const std::string& option,
                           std::uint64_t fallback, std::uint64_t least) {
  if (!arguments.has(option)) return fallback;
  const std::string text = arguments.value(option);
  const auto number = parse_wide_integer(text);
  if (!number || *number < least) {
    fail(TN_ERROR_INVALID_ARGUMENT, "{} takes a whole number from {} to 2^64 - 1, not '{}'", option,
         least, text);
  }
  return static_cast<std::uint64_t>(*number);
}

void read_shard(const Arguments& arguments, Selection& selection) {
  const std::string text = arguments.value("--shard", "1/1");
  const std::vector<std::string_view> parts = split(text, '/');
  const std::int64_t shard = parse_integer(parts.front()).value_or(0);
  const std::int64_t shards = parse_integer(parts.back()).value_or(0);
  if (parts.size() != 2 || shard < 1 || shard > shards) {
    fail(TN_ERROR_INVALID_ARGUMENT, "--shard takes I/N with I from 1 to N, as in 2/8, not '{}'",
         text);
  }
  selection.shard = shard - 1;
  selection.shards = shards;
}

tn_capabilities capability_named(std::string_view name) {
  for (tn_capabilities capability = 1; capability != 0; capability <<= 1) {
    if (std::ranges::count(capability_names(capability), name) > 0) return capability;
  }
  fail(TN_ERROR_INVALID_ARGUMENT, "'{}' is not a capability. The capabilities are: {}", name,
       join(capability_names(~tn_capabilities{0}), ", "));
}

Selection read_selection(const Arguments& arguments) {
  Selection selection{.device = arguments.value("--device"),
                      .tier = arguments.value("--tier") == "full" ? Tier::full : Tier::gate,
                      .filter = arguments.value("--filter", "*"),
                      .seed = whole_number(arguments, "--seed", default_seed, 0),
                      .limits = Limits::from_environment()};
  Limits& limits = selection.limits;
  limits.seconds = whole_number(arguments, "--timeout", limits.seconds, 1);
  limits.size = whole_number(arguments, "--max-size", limits.size, Limits::least_size);
  read_shard(arguments, selection);
  for (const std::string& list : arguments.values("--require")) {
    for (const std::string_view name : split(list, ',')) {
      selection.required |= capability_named(name);
    }
  }
  return selection;
}

void write_line(std::FILE* stream, const std::string& text) {
  std::fprintf(stream, "%s\n", printable(text).c_str());
}

void show_progress(const CaseResult& result, std::size_t done, std::size_t total) {
  write_line(stderr, format("[{:>{}}/{}] {:<11} {}{}", done, std::to_string(total).size(), total,
                            name_of(result.status), result.name,
                            result.scaled_down ? " (scaled down)" : ""));
}

void print_summary(const Report& report) {
  for (const CaseResult& result : report.cases) {
    if (result.status != Status::fail) continue;
    write_line(stdout, format("{} failed ({})\n  rule: {}\n  rerun it with: {}", result.name,
                              result.message, result.rule, report.rerun_line(result)));
  }
  const Subject& subject = report.subject;
  write_line(stdout, format("{}{}, {} tier: {} ({})", subject.id,
                            subject.model.empty() ? "" : format(" ({})", subject.model),
                            name_of(report.selection.tier), name_of(report.verdict()),
                            describe_counts(report)));
  if (const std::string advice = advise_on_bring_up(report); !advice.empty()) {
    write_line(stdout, advice);
  } else if (report.verdict() != Status::pass && report.count(Status::fail) == 0) {
    write_line(stdout, "  " + report.reason());
  }
  // One fault can fail most of the cases, and the first has then scrolled out of sight.
  if (report.count(Status::fail) > 1) {
    const CaseResult& first = *std::ranges::find(report.cases, Status::fail, &CaseResult::status);
    write_line(stdout, "  start with the first failure, which may cause the others: " +
                           report.rerun_line(first));
  }
  if (report.count(Status::fail) > 0 && !report.problem.empty()) {
    write_line(stdout, "  the run stopped early: " + report.problem);
  }
}

/// A device that is unavailable is among them, so that its report says why.
std::vector<std::string> all_device_ids() {
  std::vector<std::string> ids;
  for (const ProbedPlugin& plugin : probe_plugins()) {
    for (const ProbedDevice& device : plugin.devices) ids.push_back(device.id);
  }
  if (ids.empty()) fail(TN_ERROR_NO_DEVICE, "there is no device; `tenon devices` says why");
  return ids;
}

Report test_and_certify(const Selection& selection) {
  Report report = run_suite(selection, {.progress = show_progress});
  if (report.subject.id.empty()) {
    report.subject.id = selection.device.empty() ? "best" : selection.device;
  }
  if (const auto certificate = certificate_of(report);
      certificate && !store_certificate(*certificate)) {
    warn("cannot store the certificate; set TENON_CACHE_DIR to a folder that can be written");
  }
  return report;
}

/// A partial run is no pass, but it has done what was asked if its cases pass.
bool did_as_asked(const Report& report) {
  return report.verdict() != Status::fail && report.problem.empty() &&
         report.count(Status::incomplete) == 0;
}

Exit compare(const Arguments& arguments) {
  const std::vector<std::string>& paths = arguments.values("REPORT");
  const auto given = std::ranges::count_if(
      arguments.given, [](const auto& option) { return !option.second.empty(); });
  if (!arguments.has("--diff") || paths.size() != 2 || given != 2) {
    fail(TN_ERROR_INVALID_ARGUMENT,
         "to compare reports, give two and no other option: tenon conform --diff OLD NEW");
  }
  return compare_reports(paths[0], paths[1]);
}

Exit conform(const Arguments& arguments) {
  if (arguments.has("--diff") || arguments.has("REPORT")) return compare(arguments);
  Selection selection = read_selection(arguments);
  std::vector<std::string> outputs = arguments.values("--junit");
  if (arguments.has("--html")) outputs.push_back(arguments.value("--html"));
  check_outputs(outputs);

  quarantine_faulty_plugins(selection.device);
  const bool tests_all = selection.device == "all";
  std::vector<Report> reports;
  for (const std::string& device : tests_all ? all_device_ids() : std::vector{selection.device}) {
    if (tests_all) write_line(stderr, device);
    selection.device = device;
    const Report& report = reports.emplace_back(test_and_certify(selection));
    const bool is_misnamed =
        report.cause == TN_ERROR_NOT_FOUND || report.cause == TN_ERROR_INVALID_ARGUMENT;
    if (is_misnamed && !tests_all) throw Error{report.cause, printable(report.problem)};
  }

  if (arguments.has("--json")) {
    print_json(tests_all ? to_json(reports) : to_json(reports[0]));
  } else {
    std::ranges::for_each(reports, print_summary);
  }
  if (arguments.has("--junit")) write_file(arguments.value("--junit"), to_junit(reports));
  if (arguments.has("--html")) write_file(arguments.value("--html"), to_html(reports));
  return std::ranges::all_of(reports, did_as_asked) ? Exit::done : Exit::failed;
}

}  // namespace

Command conform_command() {
  return {
      .name = "conform",
      .summary = "Test a device against the conformance suite, and certify it",
      .options = {device_option(),
                  {.names = "--tier",
                   .value = "gate|full",
                   .help = "The cases that certify a device (the default), or those and more",
                   .choices = {"gate", "full"}},
                  {"--filter", "GLOB", "Run only the cases whose names match"},
                  {"--seed", "N", "Choose other test data (default: 1)"},
                  {"--shard", "I/N", "Run only the Ith of N equal shares of the cases"},
                  {"--timeout", "SECONDS",
                   "Fail a case that runs longer, as hung (default: TENON_CONFORM_TIMEOUT, or 30)"},
                  {"--max-size", "N",
                   "Scale the large cases down to N threads, rounds or bytes (default: "
                   "TENON_CONFORM_MAX_SIZE, or no limit)"},
                  {.names = "--require",
                   .value = "CAPABILITY",
                   .help = "Fail unless the device claims this",
                   .repeated = true},
                  json_option(),
                  {"--junit", "FILE", "Also write the result as JUnit XML"},
                  {"--html", "FILE", "Also write the result as one self-contained page"},
                  {"--diff", "", "Run nothing, and compare two reports that --json printed"},
                  {.names = "REPORT",
                   .help = "With --diff: the old report, and then the new",
                   .repeated = true}},
      .details =
          "Cases run in a child process, so a crash or a hang fails one case alone. A run of "
          "the whole gate stores a certificate, pass or fail, which the kernel library asks "
          "for. The verdict of a filtered, sharded or scaled-down run is at best 'incomplete'. "
          "--device all tests every device in turn. "
          "The exit status is 0 if cases ran and all of them passed.",
      .examples = {"tenon conform --device cpu", "tenon conform --tier full --html report.html",
                   "tenon conform --filter 'memory.*' --seed 7",
                   "tenon conform --device all --require f64",
                   "tenon conform --diff old.json new.json"},
      .run = conform};
}

}  // namespace tenon::cli
