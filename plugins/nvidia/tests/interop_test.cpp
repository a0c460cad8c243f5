/// \file
/// The plugin beside an application that calls CUDA itself.
#include <vector>

#include "tests/on_double.hpp"

namespace tenon::nvidia {
namespace {

void use_everything(const Device& device) {
  const Stream stream{device};
  const Event event{device};
  const std::vector<i32> values{1, 2, 3};
  CHECK(stream.download(stream.upload(values)) == values);
  stream.record(event);
  event.synchronize();
}

TEST_CASE_FIXTURE(OnDouble, "the caller's context stays current") {
  SUBCASE("where it has none") {
    use_everything(select(hopper));
    CHECK(current_context() == nullptr);
  }
  SUBCASE("where it is another GPU's, and after a failure") {
    const ApplicationContext context{ampere};
    use_everything(select(hopper));
    driver.failures["cuStreamCreate"] = cuda::error_out_of_memory;
    CHECK_FAILS(Stream{select(hopper)}, TN_ERROR_OUT_OF_MEMORY, "cuStreamCreate");
    CHECK(current_context() == context.get());
  }
  SUBCASE("where it is ours, without a switch") {
    const ApplicationContext context{hopper};
    driver.calls.clear();
    use_everything(select(hopper));
    CHECK(!driver.calls.contains("cuCtxPushCurrent"));
  }
}

TEST_CASE_FIXTURE(OnDouble, "wrapped handles work, and outlive their wrappers") {
  const ApplicationContext context{hopper};
  cuda::Stream own_stream = nullptr;
  cuda::Event own_event = nullptr;
  cuda::Address own_memory = 0;
  driver.api.stream_create.function(&own_stream, cuda::stream_non_blocking);
  driver.api.event_create.function(&own_event, 0);
  driver.api.allocate.function(&own_memory, 64);
  {
    const Device device = select(hopper);
    const Stream stream = Stream::wrap(device, own_stream);
    const Event event = Event::wrap(device, own_event);
    const auto buffer = Buffer<u8>::wrap(device, reinterpret_cast<u8*>(own_memory + 61), 3);
    CHECK(stream.native() == own_stream);
    CHECK(event.native() == own_event);
    CHECK(buffer.address() == own_memory + 61);
    stream.fill(buffer, 7);
    stream.record(event);
    Stream{device}.wait(event);
    CHECK(stream.download(buffer) == std::vector<u8>{7, 7, 7});
  }
  CHECK(driver.api.stream_destroy.function(own_stream) == cuda::success);
  CHECK(driver.api.event_destroy.function(own_event) == cuda::success);
  CHECK(driver.api.free.function(own_memory) == cuda::success);
}

TEST_CASE_FIXTURE(OnDouble, "our handles are the driver's own") {
  const ApplicationContext context{hopper};
  const Stream stream{select(hopper)};
  const Event event{stream.device()};
  CHECK(driver.api.event_record.function(static_cast<cuda::Event>(event.native()),
                                         static_cast<cuda::Stream>(stream.native())) ==
        cuda::success);
}

TEST_CASE_FIXTURE(OnDouble, "the legacy default stream can be wrapped under either name") {
  for (void* const native : {static_cast<void*>(nullptr), reinterpret_cast<void*>(1)}) {
    const Stream stream = Stream::wrap(select(hopper), native);
    CHECK(stream.native() == native);
    CHECK(stream.download(stream.upload(std::vector<i32>{5})) == std::vector<i32>{5});
  }
}

TEST_CASE_FIXTURE(OnDouble, "handles that cannot work here are refused") {
  const Device device = select(hopper);
  const Stream foreign{select(ampere)};
  CHECK_FAILS(Stream::wrap(device, foreign.native()), TN_ERROR_INVALID_ARGUMENT, "another GPU");
  CHECK_FAILS(Stream::wrap(device, reinterpret_cast<void*>(cuda::per_thread_stream)),
              TN_ERROR_INVALID_ARGUMENT, "cudaStreamPerThread");
  CHECK_FAILS(Event::wrap(device, nullptr), TN_ERROR_INVALID_ARGUMENT, "null");

  u8 on_stack[4] = {};
  const Buffer<u8> elsewhere{foreign.device(), 4};
  const Buffer<u8> here{device, 4};
  CHECK_FAILS(Buffer<u8>::wrap(device, on_stack, 4), TN_ERROR_INVALID_ARGUMENT, "not device");
  CHECK_FAILS(Buffer<u8>::wrap(device, elsewhere.device_pointer(), 4), TN_ERROR_INVALID_ARGUMENT,
              "it is on nvidia:1");
  CHECK_FAILS(Buffer<u8>::wrap(device, here.device_pointer(), 1 << 30), TN_ERROR_INVALID_ARGUMENT,
              "its allocation ends after");
}

TEST_CASE_FIXTURE(OnDouble, "events report progress and time") {
  const Stream stream{select(hopper)};
  const Buffer<u8> buffer{stream.device(), 4};
  const Event start = Event::timed(stream.device());
  const Event end = Event::timed(stream.device());
  stream.record(start);
  stream.fill(buffer, 1);
  stream.record(end);
  CHECK(!end.done());
  CHECK(end.done());
  CHECK(end.seconds_since(start) == doctest::Approx(0.0025));
}

}  // namespace
}  // namespace tenon::nvidia
