#include <cstdio>

#include "cli/command.hpp"
#include "cli/json.hpp"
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

constexpr int schema = 1;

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

void write_line(std::FILE* stream, const std::string& text) {
  std::fprintf(stream, "%s\n", printable(text).c_str());
}

void show_progress(const CaseResult& result, std::size_t done, std::size_t total) {
  write_line(stderr, format("[{:>{}}/{}] {:<11} {}", done, std::to_string(total).size(), total,
                            name_of(result.status), result.name));
}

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
    if (result.status == Status::fail) entry.emplace_back("rerun", report.rerun_line(result));
    cases.emplace_back(std::move(entry));
  }
  return Json::Object{{"schema", schema},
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
  if (report.count(Status::fail) > 0 && !report.problem.empty()) {
    write_line(stdout, "  the run stopped early: " + report.problem);
  }
}

Exit conform(const Arguments& arguments) {
  const Selection selection{.device = arguments.value("--device"),
                            .tier = arguments.value("--tier") == "full" ? Tier::full : Tier::gate,
                            .filter = arguments.value("--filter", "*"),
                            .seed = whole_number(arguments, "--seed", default_seed, 0)};
  RunOptions options{.progress = show_progress};
  options.case_seconds = whole_number(arguments, "--timeout", options.case_seconds, 1);
  std::vector<std::string> outputs = arguments.values("--junit");
  if (arguments.has("--html")) outputs.push_back(arguments.value("--html"));
  check_outputs(outputs);

  quarantine_faulty_plugins(selection.device);
  Report report = run_suite(selection, options);
  if (report.cause == TN_ERROR_NOT_FOUND || report.cause == TN_ERROR_INVALID_ARGUMENT) {
    throw Error{report.cause, printable(report.problem)};
  }
  if (report.subject.id.empty())
    report.subject.id = selection.device.empty() ? "best" : selection.device;
  if (const auto certificate = certificate_of(report);
      certificate && !store_certificate(*certificate)) {
    warn("cannot store the certificate; set TENON_CACHE_DIR to a folder that can be written");
  }

  if (arguments.has("--json")) {
    print_json(to_json(report));
  } else {
    print_summary(report);
  }
  if (arguments.has("--junit")) write_file(arguments.value("--junit"), to_junit(report));
  if (arguments.has("--html")) write_file(arguments.value("--html"), to_html(report));

  // A filtered run certifies nothing, but it has done what was asked if its cases pass.
  const bool all_passed = report.verdict() != Status::fail && report.problem.empty() &&
                          report.count(Status::incomplete) == 0;
  return all_passed ? Exit::done : Exit::failed;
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
                  {"--timeout", "SECONDS", "Fail a case that runs longer, as hung (default: 30)"},
                  json_option(),
                  {"--junit", "FILE", "Also write the result as JUnit XML"},
                  {"--html", "FILE", "Also write the result as one self-contained page"}},
      .details =
          "Cases run in a child process, so a crash or a hang fails one case alone. A run of "
          "the whole gate stores a certificate, pass or fail, which the kernel library asks "
          "for. The verdict of a filtered run is at best 'incomplete', and it stores none. "
          "The exit status is 0 if cases ran and all of them passed.",
      .examples = {"tenon conform --device cpu", "tenon conform --tier full --html report.html",
                   "tenon conform --filter 'memory.*' --seed 7"},
      .run = conform};
}

}  // namespace tenon::cli
