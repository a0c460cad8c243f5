/// \file
/// `tenon-bench startup`: what an application waits for before its first result. Each sample is a
/// new process with a private cache. The peer of a row is its target, so a ratio of 1 or more meets
/// it.
#include <algorithm>
#include <cstdio>

#include "bench/harness/children.hpp"
#include "bench/suites.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"

namespace tenon::bench {
namespace {

constexpr int slow_samples = 3;
constexpr int quick_samples = 9;
constexpr int many_kernels = 50;

struct Probe {
  double seconds;
  double peak_mb;
  bool maps_llvm;
};

/// An application with a cache of its own, which starts empty.
class Application {
 public:
  enum class Driver { real, idle };

  /// `Driver::idle` has the do-nothing double stand in for NVIDIA's driver, whose compiler and
  /// memory are not ours to measure. It changes nothing for other plugins.
  Application(const Device& device, Driver driver)
      : idle_{driver == Driver::idle && device.plugin().name == std::string{"nvidia"}},
        device_{idle_ ? "nvidia:0" : device.id()} {}

  bool idle() const { return idle_; }
  Probe certify() const { return run({"certify"}); }

  Probe compile(int kernels = 1, int at_a_time = 1) {
    salt_ += many_kernels;
    return load(kernels, at_a_time);
  }

  /// The kernels of the latest `compile`.
  Probe load(int kernels = 1, int at_a_time = 1) const {
    std::vector<std::string> words{"load", std::to_string(kernels), std::to_string(at_a_time),
                                   std::to_string(salt_)};
    if (idle_) words.emplace_back("unchecked");
    return run(words);
  }

 private:
  Probe run(std::vector<std::string> words) const {
    words.insert(words.begin(), {helper_path("startup_probe"), device_});
    std::vector<std::string> environment{"TENON_CACHE_DIR=" + cache_.path(),
                                         "CUDA_CACHE_PATH=" + cache_ / "driver"};
    if (idle_) environment.push_back(with_idle_driver());
    const std::string output = run_child(words, environment);
    const std::vector<std::string_view> fields = split(trim(output), ' ');
    const auto number = [&](std::size_t index) { return std::stod(std::string{fields.at(index)}); };
    return {number(0), number(1) * 1024 / 1e6, number(2) != 0};
  }

  bool idle_;
  std::string device_;
  TemporaryFolder cache_;
  int salt_ = 0;
};

using Driver = Application::Driver;

template <typename Sample>
Row against_target(const std::string& name, double target_seconds, int samples, Sample sample) {
  std::fprintf(stderr, "measuring %s\n", name.c_str());
  std::vector<double> seconds(samples);
  std::ranges::generate(seconds, [&] { return sample().seconds; });
  return {.name = name, .ours = summarize(seconds), .peer = "target", .theirs = {target_seconds}};
}

void first_compile(Bench& bench, const std::string& name) {
  Row row = against_target(name, 0.250, slow_samples,
                           [&] { return Application{bench.device(), Driver::idle}.compile(); });
  row.note = "with an empty cache";
  bench.add(row);
}

void cold_compile(Bench& bench, const std::string& name) {
  Application application{bench.device(), Driver::idle};
  application.compile();
  Row row = against_target(name, 0.150, quick_samples, [&] { return application.compile(); });
  row.note = "a new kernel, with the headers precompiled";
  bench.add(row);
}

void many_together(Bench& bench, const std::string& name) {
  std::fprintf(stderr, "measuring %s\n", name.c_str());
  Application application{bench.device(), Driver::idle};
  application.compile();
  std::vector<double> together(slow_samples);
  std::vector<double> apart(slow_samples);
  for (int sample = 0; sample < slow_samples; ++sample) {
    together[sample] = application.compile(many_kernels, many_kernels).seconds;
    apart[sample] = application.compile(many_kernels, 1).seconds;
  }
  bench.add({.name = name,
             .ours = summarize(together),
             .peer = "the same, apart",
             .theirs = summarize(apart),
             .note = "target: a ratio of 3"});
}

void warm_load(Bench& bench, const std::string& name) {
  Application application{bench.device(), Driver::idle};
  application.compile();
  Probe last{};
  Row row = against_target(name, 0.002, quick_samples, [&] { return last = application.load(); });
  if (last.peak_mb > 0) row.figures.push_back({"process_mb", last.peak_mb});
  row.figures.push_back({"maps_llvm", last.maps_llvm ? 1.0 : 0.0});
  if (application.idle()) {
    Application real{bench.device(), Driver::real};
    real.compile();
    row.figures.push_back({"with_driver_ms", real.load().seconds * 1e3});
  }
  row.note = "targets: under 20 MB, no LLVM";
  bench.add(row);
}

void cold_gate(Bench& bench, const std::string& name) {
  bench.add(against_target(name, 10, slow_samples,
                           [&] { return Application{bench.device(), Driver::real}.certify(); }));
}

void certified_gate(Bench& bench, const std::string& name) {
  const Application application{bench.device(), Driver::real};
  application.certify();
  bench.add(against_target(name, 0.005, quick_samples, [&] { return application.certify(); }));
}

struct Case {
  const char* name;
  void (*run)(Bench&, const std::string& name);
};

constexpr Case cases[] = {
    {"compile/first_ever", first_compile},
    {"compile/cold", cold_compile},
    {"compile/50_together", many_together},
    {"load/warm", warm_load},
    {"gate/cold", cold_gate},
    {"gate/certified", certified_gate},
};

}  // namespace

void startup_suite(Bench& bench) {
  for (const auto& [name, run] : cases) {
    if (bench.wants(name)) run(bench, name);
  }
}

}  // namespace tenon::bench
