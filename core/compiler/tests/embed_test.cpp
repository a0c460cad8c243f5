#include <tenon/tenon.hpp>

#include "EmbeddedKernels.hpp"
#include "core/platform/process.hpp"
#include "core/support/files.hpp"
#include "core/testing/testing.hpp"

namespace tenon {
namespace {

template <auto Member, typename... Arguments>
constexpr bool launch_compiles =
    requires(const Stream& stream, const EmbeddedKernels& kernels, const Arguments&... arguments) {
      stream.launch(kernels.*Member, {}, arguments...);
    };

platform::Outcome run_embed(const TemporaryFolder& folder, const std::string& kernel) {
  return platform::run({.arguments = {testing::build_path("bin/tenon-embed"), "--output",
                                      folder / "Kernels", "--source", folder / "k.cpp", "--kernels",
                                      kernel, "--targets", "cpu:native"}});
}

TEST_CASE("embedded kernels run through their typed handles") {
  const Stream stream{select_device(testing::device_selector())};
  const EmbeddedKernels kernels{stream.device()};
  const auto x = stream.upload(std::vector{1.0F, 2.0F});
  const auto y = stream.upload(std::vector{10.0F, 20.0F});
  stream.launch(kernels.axpy, {.block = 2}, 3.0F, x, y, 2);
  stream.launch(kernels.evaluate, {}, geometry::Line{2, 1}, geometry::Side::below, y);
  CHECK(stream.download(y) == std::vector{-73.0F, 26.0F});
}

TEST_CASE("a wrong launch argument does not compile") {
  using Floats = Buffer<f32>;
  constexpr auto axpy = &EmbeddedKernels::axpy;
  CHECK(launch_compiles<axpy, f32, Floats, Floats, i64>);
  CHECK(launch_compiles<axpy, f32, const f32*, f32*, i32>);
  CHECK_FALSE(launch_compiles<axpy, f32, Floats, Floats>);
  CHECK_FALSE(launch_compiles<axpy, f64, Floats, Floats, i64>);
  CHECK_FALSE(launch_compiles<axpy, f32, Buffer<i32>, Floats, i64>);
  CHECK_FALSE(launch_compiles<axpy, f32, Floats, const f32*, i64>);
  CHECK(launch_compiles<&EmbeddedKernels::half_axpy, f32, Buffer<f16>, Buffer<f16>, i64>);
  CHECK_FALSE(launch_compiles<&EmbeddedKernels::half_axpy, f32, Buffer<bf16>, Buffer<f16>, i64>);
  CHECK_FALSE(launch_compiles<&EmbeddedKernels::evaluate, f64, geometry::Side, Floats>);
  CHECK_FALSE(launch_compiles<&EmbeddedKernels::evaluate, geometry::Line, short, Floats>);
}

TEST_CASE("the build step tracks includes, and fails on a kernel's error") {
  const TemporaryFolder folder;
  write_file(folder / "k.cpp", "#include \"a b.hpp\"\nTN_KERNEL void k(int* p) { *p = value; }\n");
  write_file(folder / "a b.hpp", "constexpr int value = 1;\n");
  REQUIRE(run_embed(folder, "k").exit.succeeded());
  CHECK(read_file(folder / "Kernels.d").ends_with(folder / "a\\ b.hpp\n"));
  CHECK(run_embed(folder, "k<int>").errors.find("MEMBER=k<int>") != std::string::npos);

  write_file(folder / "a b.hpp", "");
  const platform::Outcome broken = run_embed(folder, "k");
  CHECK(broken.exit.code == 1);
  CHECK(broken.errors.starts_with(folder / "k.cpp:2:33: error: use of undeclared identifier"));
}

}  // namespace
}  // namespace tenon
