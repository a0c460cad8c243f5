#include <algorithm>
#include <array>

#include "core/runtime/tests/fixture.hpp"

namespace tenon::testing {
namespace {

template <typename Test>
void on_each_device(Test test) {
  for (const std::string& selector : devices_and_fallbacks()) {
    CAPTURE(selector);
    test(Stream{select_device(selector)});
  }
}

TEST_CASE("data survives a round trip at any size, and its source can be reused at once") {
  on_each_device([](const Stream& stream) {
    for (const std::size_t count : {0, 1, 1000, (9 << 20) + 3}) {
      const auto expected = counting<u32>(count);
      auto source = expected;
      const auto buffer = stream.upload(source);
      source.assign(count, 0);
      CHECK((stream.download(buffer) == expected));
    }
  });
}

TEST_CASE("a fill of any pattern at any offset leaves its neighbours alone") {
  on_each_device([](const Stream& stream) {
    const std::vector<std::vector<u8>> patterns{
        {7}, {1, 2}, {1, 2, 3}, {1, 2, 3, 4}, {5, 6, 5, 6, 5, 6}, {1, 2, 3, 4, 5, 6, 7, 8}};
    for (const auto& pattern : patterns) {
      for (const auto [offset, repeats] : {std::pair{0, 0}, {1, 3}, {4, 5}, {3, 70'001}}) {
        const std::size_t size = repeats * pattern.size();
        std::vector<u8> expected(offset + size + 5, 0xee);
        const auto buffer = stream.upload(expected);
        check(tn_fill(stream.get(), buffer.get(), offset, size, pattern.data(), pattern.size()));
        for (std::size_t at = 0; at < size; ++at)
          expected[offset + at] = pattern[at % pattern.size()];
        CHECK((stream.download(buffer) == expected));
      }
    }
  });
}

TEST_CASE("copies run between device memory, pinned memory and views") {
  on_each_device([](const Stream& stream) {
    const Buffer<i32> pinned{stream.device(), 6, TN_MEMORY_PINNED};
    std::iota(pinned.host_pointer(), pinned.host_pointer() + 6, 1);
    const auto buffer = stream.allocate<i32>(6);
    stream.copy(buffer, pinned);
    stream.copy(buffer.view(1, 5).view(3, 2), buffer.view(0, 2));
    stream.copy(pinned.view(0, 3), buffer.view(3, 3));
    CHECK((stream.download(pinned) == std::vector{4, 1, 2, 4, 5, 6}));
  });
}

TEST_CASE("a strided copy may move columns within one matrix") {
  on_each_device([](const Stream& stream) {
    const auto matrix = stream.upload(counting<u8>(12));
    const tn_rows rows{.bytes = 2, .count = 3, .to_pitch = 4, .from_pitch = 4};
    stream.copy_rows(matrix.view(2, 10), matrix, rows);
    CHECK((stream.download(matrix) == std::vector<u8>{1, 2, 1, 2, 5, 6, 5, 6, 9, 10, 9, 10}));
    CHECK_FAILS(stream.copy_rows(matrix.view(1, 11), matrix, rows), TN_ERROR_INVALID_ARGUMENT,
                "overlap");
    CHECK_FAILS(stream.copy_rows(matrix, matrix, {2, UINT64_MAX, 4, 4}), TN_ERROR_INVALID_ARGUMENT,
                "out of range");
    CHECK_FAILS(stream.copy_rows(matrix, matrix, {2, 2, 1, 4}), TN_ERROR_INVALID_ARGUMENT, "pitch");
  });
}

TEST_CASE("a mapping shows the buffer, and writes it back if it may") {
  on_each_device([](const Stream& stream) {
    const auto buffer = stream.upload(counting<i32>(3));
    stream.map(buffer, TN_ACCESS_READ_WRITE, [&](std::span<i32> values) {
      std::reverse(values.begin(), values.end());
      CHECK_FAILS(stream.map(buffer, TN_ACCESS_READ, [](auto) {}), TN_ERROR_INVALID_ARGUMENT,
                  "mapped already");
    });
    CHECK((stream.download(buffer) == std::vector{3, 2, 1}));
    CHECK_FAILS(check(tn_buffer_unmap(stream.get(), buffer.get())), TN_ERROR_INVALID_ARGUMENT,
                "not mapped");
  });
}

TEST_CASE("copies cross devices from either side, with or without the plugin's help") {
  const std::pair<std::string, std::string> pairs[] = {
      {device_selector(), "bare"}, {"peer:0", "peer:1"}, {"declining:0", "declining:1"}};
  for (const auto& [near, far] : pairs) {
    const Stream stream{select_device(near)};
    const auto values = counting<i32>(100'000);
    const auto back = stream.allocate<i32>(values.size());
    {
      const Buffer<i32> away{select_device(far), values.size()};
      stream.copy(away, stream.upload(values));
      stream.copy(back, away);
    }
    CHECK((stream.download(back) == values));
  }
}

TEST_CASE("a range that is out of bounds, overlapping or on another device is refused") {
  const Stream stream{select_device(device_selector())};
  const auto buffer = stream.upload(counting<u8>(8));
  const auto copy = [&](u64 to, u64 from, u64 size) {
    check(tn_copy(stream.get(), buffer.get(), to, buffer.get(), from, size));
  };
  CHECK_FAILS(copy(5, 0, 4), TN_ERROR_INVALID_ARGUMENT, "4 bytes at offset 5, in a buffer of 8");
  CHECK_FAILS(copy(0, UINT64_MAX, 2), TN_ERROR_INVALID_ARGUMENT, "the source is out of range");
  CHECK_FAILS(copy(3, 0, 4), TN_ERROR_INVALID_ARGUMENT, "overlap");
  CHECK_FAILS(buffer.view(4, 5), TN_ERROR_INVALID_ARGUMENT, "the view is out of range");
  CHECK_FAILS(stream.upload(buffer, counting<u8>(9)), TN_ERROR_INVALID_ARGUMENT, "out of range");
  CHECK_FAILS(check(tn_fill(stream.get(), buffer.get(), 0, 8, "abc", 3)), TN_ERROR_INVALID_ARGUMENT,
              "does not divide");
  CHECK_FAILS(Stream{select_device("bare")}.download(buffer), TN_ERROR_INVALID_ARGUMENT,
              "cannot be used on bare:0");
  CHECK((stream.download(buffer) == counting<u8>(8)));
}

}  // namespace
}  // namespace tenon::testing
