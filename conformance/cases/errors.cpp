/// \file
/// Cases on calls that must be refused, and on callers built against another release. After each,
/// the device must go on as if nothing had happened.
#include <algorithm>

#include "conformance/cases/case.hpp"

namespace tenon::conformance {
namespace {

/// Has the kernel `store` write one word, through `launch`.
void expect_store(Trial& trial, const std::function<void(const Buffer<u32>&, u32)>& launch) {
  const auto word = trial.output<u32>(1);
  const u32 value = trial.random<u32>(1)[0];
  launch(word, value);
  trial.expect(word, "stored word", {value});
}

void expect_device_to_work(Trial& trial) {
  expect_store(trial, [&](const Buffer<u32>& word, u32 value) {
    trial.launch("store", {}, word, 0, value);
  });
}

/// A struct as a later release has it, with fields that this one does not know.
template <typename Struct>
struct Longer {
  Struct known;
  u8 later[64] = {};
};

}  // namespace

TN_CASE(.name = "errors.launch_shape", .rule = "refusals", .tier = Tier::full,
        .source = "streams.cpp", .kernels = {"store"}) {
  const tn_device_info& info = trial.info;
  const auto untouched = trial.input(trial.random<u32>(1));
  const std::pair<const char*, LaunchShape> shapes[] = {
      {"max_block_threads", {.block = {2, info.max_block_threads / 2 + 1}}},
      {"max_block.z", {.block = {1, 1, info.max_block.z + 1}}},
      {"max_grid.x", {.grid = info.max_grid.x + 1}},
      {"max_grid.y", {.grid = {1, info.max_grid.y + 1}}},
      {"max_grid.z", {.grid = {1, 1, info.max_grid.z + 1}}},
      {"max_shared_bytes", {.shared_bytes = info.max_shared_bytes + 1}}};
  for (const auto& shape : shapes) {
    trial.expect_error(format("a launch just past {}", shape.first), {TN_ERROR_INVALID_ARGUMENT},
                       [&] { trial.launch("store", shape.second, untouched, 0, u32{1}); });
  }
  expect_device_to_work(trial);
}

TN_CASE(.name = "errors.arguments", .rule = "refusals", .tier = Tier::full, .source = "streams.cpp",
        .kernels = {"store"}) {
  const auto untouched = trial.input(trial.random<u32>(1));
  const auto expect_refusal = [&](const char* what, const auto&... arguments) {
    trial.expect_error(what, {TN_ERROR_INVALID_ARGUMENT},
                       [&] { trial.launch("store", {}, arguments...); });
  };
  expect_refusal("a launch with too few arguments", untouched, 0);
  expect_refusal("a launch with too many arguments", untouched, 0, u32{1}, u32{2});
  expect_refusal("a launch with too wide an argument", untouched, 0, u64{1});
  expect_refusal("a launch with the wrong kind of buffer", untouched.as<f32>(), 0, u32{1});
  expect_device_to_work(trial);
}

TN_CASE(.name = "errors.ranges", .rule = "refusals", .tier = Tier::full) {
  const auto first = trial.input(trial.random<u8>(100));
  const auto second = trial.input(trial.random<u8>(100));
  const auto expect_refusal = [&](const char* what, tn_status status) {
    trial.expect_error(what, {TN_ERROR_INVALID_ARGUMENT}, [&] { check(status); });
  };
  auto* const stream = trial.stream.get();
  const u32 pattern = 0;
  const tn_rows rows{.bytes = 10, .count = 3, .to_pitch = 46, .from_pitch = 10};
  expect_refusal("a copy one byte too long", tn_copy(stream, first.get(), 1, second.get(), 0, 100));
  expect_refusal("a copy whose end wraps",
                 tn_copy(stream, first.get(), 0, second.get(), UINT64_MAX, 2));
  expect_refusal("a copy onto itself", tn_copy(stream, first.get(), 0, first.get(), 49, 50));
  expect_refusal("a fill past the end", tn_fill(stream, first.get(), 97, 4, &pattern, 4));
  expect_refusal("rows past the end", tn_copy_rows(stream, first.get(), 0, second.get(), 0, &rows));
  trial.expect_error("an allocation past the limit", {TN_ERROR_OUT_OF_MEMORY}, [&] {
    static_cast<void>(Buffer<u8>{trial.device, trial.info.max_allocation_bytes + 1});
  });
}

TN_CASE(.name = "errors.compilation", .rule = "refusals", .tier = Tier::full,
        .source = "streams.cpp", .kernels = {"store"}) {
  const Module module{trial.device,
                      "#include <tenon/device.hpp>\nTN_KERNEL void bad() { misspelt(); }"};
  trial.expect_error("compiling a mistake", {TN_ERROR_COMPILATION}, [&] { module.kernel("bad"); });
  const std::string_view message = tn_last_error().message;
  trial.require(message.find("misspelt") != std::string_view::npos,
                "the diagnostic does not name the mistake: {}", message);
  expect_device_to_work(trial);
}

TN_CASE(.name = "launch.struct_sizes", .rule = "sized-structs", .tier = Tier::full,
        .source = "streams.cpp", .kernels = {"store"}) {
  const auto launch_with = [&](const tn_launch_shape& shape) {
    trial.circumstances = format("with a tn_launch_shape of {} bytes", shape.size);
    expect_store(trial, [&](const Buffer<u32>& word, u32 value) {
      const i32 index = 0;
      const tn_argument arguments[] = {{word.get(), 0, TN_ARGUMENT_BUFFER, TN_DTYPE_U32},
                                       {&index, sizeof index, TN_ARGUMENT_VALUE, TN_DTYPE_I32},
                                       {&value, sizeof value, TN_ARGUMENT_VALUE, TN_DTYPE_U32}};
      check(tn_launch(trial.stream.get(), trial.kernel("store").get(), &shape, arguments, 3));
    });
  };
  Longer<tn_launch_shape> longer{LaunchShape{}.get()};
  longer.known.size = sizeof longer;
  launch_with(longer.known);

  tn_launch_shape shorter = LaunchShape{}.get();
  shorter.size = offsetof(tn_launch_shape, shared_bytes);
  shorter.shared_bytes = UINT32_MAX;  // Past its end, so nobody may look.
  shorter.cluster = {99, 99, 99};
  launch_with(shorter);
}

}  // namespace tenon::conformance
