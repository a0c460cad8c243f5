#include <filesystem>

#include "core/runtime/tests/fixture.hpp"
#include "core/support/cache.hpp"
#include "core/support/files.hpp"

namespace tenon::testing {
namespace {

constexpr const char* store_value = R"(#include <tenon/device.hpp>
#include "value.hpp"
TN_KERNEL void store(int* out) { *out = value; })";

int run_store(const Module& module, const Device& device) {
  const Stream stream{device};
  const auto out = stream.allocate<int>(1);
  stream.launch(module.kernel("store"), {}, out);
  return stream.download(out)[0];
}

int run_store(const Source& source) {
  const Device device = select_device(device_selector());
  return run_store(Module{device, source}, device);
}

/// Each compilation replaces an entry's file, so its links show whether there has been one.
std::string only_entry() {
  const std::string folder = cache::make_folder(cache::kernel_kind);
  const auto names = list_folder(folder);
  REQUIRE(names.size() == 1);
  return folder + '/' + names[0];
}

TEST_CASE("the cache serves a kernel until what it was made from changes") {
  const TemporaryFolder folder;
  const ScopedEnvironment private_cache{"TENON_CACHE_DIR", folder / "cache"};
  make_folder(folder / "first");
  make_folder(folder / "second");
  write_file(folder / "second/value.hpp", "constexpr int value = BASE + 1;");
  Source source{.text = store_value,
                .include_paths = {folder / "first", folder / "second"},
                .defines = {"BASE=10"}};
  CHECK(run_store(source) == 11);

  std::filesystem::create_hard_link(only_entry(), folder / "original");
  CHECK(run_store(source) == 11);
  CHECK(std::filesystem::equivalent(only_entry(), folder / "original"));

  std::string damaged = read_file(only_entry());
  damaged[damaged.size() / 2] ^= 1;
  write_file(only_entry(), damaged);
  CHECK(run_store(source) == 11);
  CHECK((read_file(only_entry()) != damaged));

  write_file(folder / "second/value.hpp", "constexpr int value = BASE + 2;");
  CHECK(run_store(source) == 12);
  write_file(folder / "first/value.hpp", "constexpr int value = BASE + 3;");
  CHECK(run_store(source) == 13);
  source.defines = {"BASE=20"};
  CHECK(run_store(source) == 23);
}

TEST_CASE("the driver's own compiler runs once for each kernel, while the cache lasts") {
  const TemporaryFolder folder;
  const ScopedEnvironment private_cache{"TENON_CACHE_DIR", folder.path()};
  const auto finalizer_run = [] {
    const Module module{select_device("finalizing"), "TN_KERNEL void nothing() {}"};
    return module.kernel("nothing").resources().registers;
  };
  CHECK(finalizer_run() == 1);
  CHECK(finalizer_run() == 1);
  cache::clear();
  CHECK(finalizer_run() == 2);
}

TEST_CASE("a cache folder that cannot be made costs only time") {
  const ScopedEnvironment impossible{"TENON_CACHE_DIR", "/dev/null/cache"};
  CHECK(
      run_store(
          {.text = "#include <tenon/device.hpp>\nTN_KERNEL void store(int* out) { *out = 4; }"}) ==
      4);
}

TEST_CASE("a package falls back to its source, includes and all, on another device") {
  std::string package;
  {
    const TemporaryFolder folder;
    write_file(folder / "value.hpp", "constexpr int value = 5;");
    package = pack({.text = store_value, .name = folder / "store.cpp"}, {"store"}, {"cpu:native"});
  }
  for (const std::string& selector : {device_selector(), std::string{"bare"}}) {
    const Device device = select_device(selector);
    CHECK(run_store(Module::open_package(device, package), device) == 5);
  }

  const Device device = select_device("cpu");
  const auto open = [&](const std::string& bytes) { Module::open_package(device, bytes); };
  CHECK_FAILS(open(package.substr(0, package.size() - 1)), TN_ERROR_INVALID_ARGUMENT, "cut short");
  CHECK_FAILS(open(store_value), TN_ERROR_INVALID_ARGUMENT, "not a Tenon package");
  CHECK_FAILS(open(""), TN_ERROR_INVALID_ARGUMENT, "not a Tenon package");
  CHECK_FAILS(open("tenon package 9" + package.substr(15)), TN_ERROR_UNSUPPORTED, "version 9");
}

TEST_CASE("an unknown target lists the plugins") {
  for (const char* target : {"acme:1", "cpu", ""}) {
    CHECK_FAILS(compile(target, {}, "store"), TN_ERROR_NOT_FOUND, "PLUGIN is one of: bare");
  }
}

}  // namespace
}  // namespace tenon::testing
