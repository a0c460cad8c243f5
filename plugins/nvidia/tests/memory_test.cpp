#include <algorithm>
#include <numeric>
#include <vector>

#include "tests/on_double.hpp"

namespace tenon::nvidia {
namespace {

std::vector<u8> ramp(std::size_t count) {
  std::vector<u8> bytes(count);
  std::iota(bytes.begin(), bytes.end(), u8{1});
  return bytes;
}

TEST_CASE_FIXTURE(OnDouble, "bytes travel through pinned and device memory at any offset") {
  const Stream stream{select(hopper)};
  const Buffer<u8> pinned{stream.device(), 100, TN_MEMORY_PINNED};
  const Buffer<u8> device{stream.device(), 100};
  CHECK(device.host_pointer() == nullptr);
  CHECK(pinned.address() == reinterpret_cast<u64>(pinned.host_pointer()));

  std::ranges::copy(ramp(100), pinned.host_pointer());
  stream.fill(device, 0);
  stream.copy(device.view(3, 5), pinned.view(1, 5));
  CHECK(stream.download(device.view(2, 7)) == std::vector<u8>{0, 2, 3, 4, 5, 6, 0});
}

TEST_CASE_FIXTURE(OnDouble, "the driver fills with patterns of each width") {
  const Stream stream{select(hopper)};
  const Buffer<u8> buffer{stream.device(), 13};
  stream.fill(buffer, 9);
  stream.fill(buffer.view(2, 2).as<u16>(), 0x0201);
  stream.fill(buffer.view(4, 8).as<u32>(), 0x06050403);
  CHECK(stream.download(buffer) == std::vector<u8>{9, 9, 1, 2, 3, 4, 5, 6, 3, 4, 5, 6, 9});
  for (const char* name : {"cuMemsetD8Async", "cuMemsetD16Async", "cuMemsetD32Async"}) {
    CHECK(driver.calls[name] == 1);
  }
}

TEST_CASE_FIXTURE(OnDouble, "rows are copied whether or not the driver takes their pitches") {
  const Stream stream{select(hopper)};
  const Buffer<u8> from = stream.upload(ramp(12));
  const Buffer<u8> to{stream.device(), 9};
  stream.fill(to, 0);
  SUBCASE("it does") {}
  SUBCASE("it does not") { driver.failures["cuMemcpy2DAsync"] = cuda::error_invalid_value; }
  stream.copy_rows(to, from, {.bytes = 2, .count = 3, .to_pitch = 3, .from_pitch = 4});
  CHECK(stream.download(to) == std::vector<u8>{1, 2, 0, 5, 6, 0, 9, 10, 0});
  CHECK(driver.calls["cuMemcpy2DAsync"] == 1);
}

TEST_CASE_FIXTURE(OnDouble, "a copy between GPUs is one call of the driver") {
  const Stream first{select(hopper)};
  const Stream second{select(ampere)};
  const Buffer<u8> from = first.upload(ramp(64));
  const Buffer<u8> to{second.device(), 64};
  first.synchronize();
  driver.calls.clear();
  second.copy(to, from);
  CHECK(driver.calls["cuMemcpyAsync"] == 1);
  CHECK(second.download(to) == ramp(64));
}

TEST_CASE_FIXTURE(OnDouble, "running out of memory is recoverable") {
  const Stream stream{select(hopper)};
  const u64 most = stream.device().info().memory_bytes / 4 * 3;
  for (const tn_memory_kind kind : {TN_MEMORY_DEVICE, TN_MEMORY_PINNED}) {
    Buffer<> held{stream.device(), most, kind};
    CHECK_FAILS(Buffer<>(stream.device(), most, kind), TN_ERROR_OUT_OF_MEMORY, "memory");
    held = {};
    CHECK(Buffer<>(stream.device(), most, kind).size() == most);
    stream.device().trim();
  }
  CHECK(stream.download(stream.upload(ramp(8))) == ramp(8));
}

TEST_CASE_FIXTURE(OnDouble, "pinned memory that cannot be mapped is not leaked") {
  driver.failures["cuMemHostGetDevicePointer"] = cuda::error_invalid_value;
  CHECK_FAILS(Buffer<>(select(hopper), 64, TN_MEMORY_PINNED), TN_ERROR_DRIVER,
              "cuMemHostGetDevicePointer gave DOUBLE_ERROR");
}

tn_tensor_map_info tiles_of(const Buffer<bf16>& matrix) {
  return {.dtype = TN_DTYPE_BF16,
          .address = matrix.address(),
          .rank = 2,
          .swizzle_bytes = 128,
          .extents = {200, 100},
          .stride_bytes = {0, 416},
          .tile = {64, 32}};
}

TEST_CASE_FIXTURE(OnDouble, "a tensor map reaches the driver in its terms") {
  const Buffer<bf16> matrix{select(hopper), 208 * 100};
  CHECK(matrix.device().encode_tensor_map(tiles_of(matrix)).bits[15] == matrix.address());
  const driver_double::TensorMapRequest& request = driver.last_tensor_map;
  CHECK(request.type == cuda::tensor_map_bf16);
  CHECK(request.swizzle == cuda::swizzle_128);
  CHECK(request.extents == std::vector<u64>{200, 100});
  CHECK(request.strides == std::vector<u64>{416});
  CHECK(request.tile == std::vector<u32>{64, 32});
  CHECK_FAILS(select(ampere).encode_tensor_map(tiles_of(matrix)), TN_ERROR_UNSUPPORTED, "");
}

TEST_CASE_FIXTURE(OnDouble, "a tensor map past the engine's limits is refused by name") {
  const Buffer<bf16> matrix{select(hopper), 208 * 100};
  const auto check_refused = [&](const char* text, void (*spoil)(tn_tensor_map_info&)) {
    tn_tensor_map_info info = tiles_of(matrix);
    spoil(info);
    CHECK_FAILS(matrix.device().encode_tensor_map(info), TN_ERROR_INVALID_ARGUMENT, text);
  };
  check_refused("rank", [](auto& info) { info.rank = 6; });
  check_refused("dtype", [](auto& info) { info.dtype = TN_DTYPE_I128; });
  check_refused("address", [](auto& info) { info.address += 8; });
  check_refused("swizzle_bytes is 16", [](auto& info) { info.swizzle_bytes = 16; });
  check_refused("extents[1] is 0", [](auto& info) { info.extents[1] = 0; });
  check_refused("extents[0] is 4294967297", [](auto& info) { info.extents[0] = (1ULL << 32) + 1; });
  check_refused("stride_bytes[1] is 408", [](auto& info) { info.stride_bytes[1] = 408; });
  check_refused("below 2^40", [](auto& info) { info.stride_bytes[1] = 1ULL << 40; });
  check_refused("tile[1] is 257", [](auto& info) { info.tile[1] = 257; });
  check_refused("tile[0] in bytes is 8", [](auto& info) { info.tile[0] = 4; });
  check_refused("at most swizzle_bytes", [](auto& info) { info.tile[0] = 72; });
  CHECK(!driver.calls.contains("cuTensorMapEncodeTiled"));
}

}  // namespace
}  // namespace tenon::nvidia
