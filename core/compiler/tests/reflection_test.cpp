#include <tenon/tenon.hpp>

#include "core/support/names.hpp"
#include "core/support/text.hpp"
#include "core/testing/testing.hpp"

namespace tenon {
namespace {

constexpr std::string_view reflected_source = R"(
#include <tenon/device.hpp>
using namespace tenon;

struct alignas(64) Table { i32 values[32]; };

template <typename T>
TN_KERNEL void mixed(char c, const T* in, bool flag, const Table& table, f64, bf16 scale, void* raw) {}

template <i32 Warps>
TN_KERNEL void TN_LAUNCH_BOUNDS(Warps * 32, 1) bounded(i32* out) {
  TN_SHARED i32 tile[Warps * 32];
  tile[thread_idx().x] = thread_idx().x;
  barrier();
  out[thread_idx().x] = tile[Warps * 32 - 1 - thread_idx().x];
}

// The device library has a `copy` too.
TN_KERNEL void copy(char c, const Table& table, i32 index, i32* out) noexcept {
  *out = table.values[index] + c;
}

namespace {
extern "C" TN_KERNEL void with_c_linkage(i32* out) { *out = 7; }
}
static TN_KERNEL void traps() { __builtin_trap(); }
)";

TEST_CASE("a kernel's parameters are reflected") {
  const Module module{select_device(testing::device_selector()), reflected_source};
  const Kernel kernel = module.kernel("mixed<f16>");
  std::vector<std::string> rows;
  for (const tn_parameter* parameter : kernel.parameters()) {
    rows.push_back(format("{}: {}{} at {}, {} bytes", parameter->name, dtype_name(parameter->dtype),
                          parameter->kind == TN_PARAMETER_POINTER ? "*" : "", parameter->offset,
                          parameter->bytes));
  }
  CHECK(join(rows, "\n") ==
        "c: i8 at 40, 1 bytes\n"
        "in: f16* at 48, 8 bytes\n"
        "flag: bool at 56, 1 bytes\n"
        "table: opaque at 64, 128 bytes\n"
        ": f64 at 192, 8 bytes\n"
        "scale: bf16 at 200, 2 bytes\n"
        "raw: opaque* at 208, 8 bytes");
  CHECK(std::string{kernel.parameters()[3]->type} == "const Table &");
}

TEST_CASE("one run compiles kernels of every linkage, under any spelling") {
  const Stream stream{select_device(testing::device_selector())};
  const auto kernels = Module{stream.device(), reflected_source}.kernels(
      {"bounded<2>", "::bounded< 1 + 1 >", "bounded<1>", "copy", "with_c_linkage"});
  CHECK(kernels[1].resources().max_block_threads == 64);
  CHECK(kernels[1].resources().shared_bytes == 256);
  CHECK(kernels[2].resources().max_block_threads == 32);

  struct Table {
    i32 values[32];
  } table{};
  table.values[31] = 1000;
  const auto out = stream.allocate<i32>(64);
  stream.launch(kernels[0], {.block = 64}, out);
  stream.launch(kernels[3], {}, i8{-1}, table, 31, out.view(1, 1));
  stream.launch(kernels[4], {}, out.view(2, 1));
  CHECK(stream.download(out.view(0, 4)) == std::vector{63, 999, 7, 60});
}

TEST_CASE("a trap instruction fails the launch, and not the process") {
  const Stream stream{select_device("cpu")};
  const Kernel kernel = Module{stream.device(), reflected_source}.kernel("traps");
  const auto run = [&] {
    stream.launch(kernel, {});
    stream.synchronize();
  };
  CHECK(testing::error_of(run).status() == TN_ERROR_KERNEL_FAILED);
}

}  // namespace
}  // namespace tenon
