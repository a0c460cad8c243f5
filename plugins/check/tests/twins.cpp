#include "twins.hpp"

#include <algorithm>

#include "core/support/text.hpp"
#include "core/testing/testing.hpp"

extern "C" const tn_source_files check_test_kernels;

namespace tenon::testing {
namespace {

bool has_line(std::string_view report, std::string_view place, std::string_view text) {
  return std::ranges::any_of(split(report, '\n'), [&](std::string_view line) {
    return trim(line).starts_with(place) && line.find(text) != line.npos;
  });
}

void check_report(const std::string& report, const Twins& twins, const Source& source) {
  CAPTURE(report);
  CHECK(report.find(format("kernel {}<false>: {} in block (", twins.name, twins.finding)) !=
        report.npos);
  for (const Twins::Evidence& evidence : twins.evidence) {
    CAPTURE(evidence.mark);
    const std::size_t at = source.text.find(format("// [{}]\n", evidence.mark));
    REQUIRE(at != source.text.npos);
    const auto line = std::count(source.text.begin(), source.text.begin() + at, '\n') + 1;
    CHECK(has_line(report, format("{}:{}:", source.name, line), evidence.text));
  }
}

}  // namespace

void check_twins(const std::string& selector, const std::string& file,
                 const std::vector<Twins>& all, const LaunchTwin& launch) {
  CAPTURE(selector);
  const Device device = select_device(selector);
  const Source source = Source::embedded(check_test_kernels, file);
  std::vector<std::string> names;
  for (const Twins& twins : all) {
    names.insert(names.end(), {twins.name + "<false>", twins.name + "<true>"});
  }
  const std::vector<Kernel> kernels = Module{device, source}.kernels(names);

  for (int seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    const ScopedEnvironment schedule{"TENON_CHECK_SEED", std::to_string(seed)};
    const Stream stream{device};
    const auto outcome_of = [&](const Kernel& kernel) {
      return error_of([&] {
        launch(stream, kernel);
        stream.synchronize();
      });
    };
    for (std::size_t index = 0; index < all.size(); ++index) {
      CAPTURE(all[index].name);
      const Error buggy = outcome_of(kernels[2 * index]);
      CHECK(buggy.status() == TN_ERROR_KERNEL_FAILED);
      check_report(buggy.what(), all[index], source);
      CHECK(outcome_of(kernels[2 * index + 1]).what() == std::string{"no error"});
    }
  }
}

}  // namespace tenon::testing
