/// \file
/// The functions that are linked into a CPU's kernels, against the host's own.

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include <tenon/tenon.hpp>

#include "core/support/narrow_float.hpp"
#include "core/testing/testing.hpp"

extern "C" const tn_source_files compiler_test_sources;

namespace tenon {
namespace {

template <typename T>
using BitsOf = std::conditional_t<sizeof(T) == 4, u32, u64>;

/// Special values in every combination, then any bits, then few bits: those tie and cancel.
template <typename T>
std::vector<T> awkward_values() {
  using Limits = std::numeric_limits<T>;
  const T specials[]{0,
                     -T{0},
                     0.5,
                     -1.5,
                     2.5,
                     T{0.5} - Limits::epsilon() / 4,
                     Limits::max(),
                     -Limits::min(),
                     Limits::denorm_min(),
                     Limits::infinity(),
                     -Limits::infinity(),
                     Limits::quiet_NaN()};
  std::vector<T> values;
  for (const T x : specials) {
    for (const T y : specials) {
      for (const T z : specials) values.insert(values.end(), {x, y, z});
    }
  }
  auto next = [state = u64{1}]() mutable {
    state = state * 6364136223846793005 + 1442695040888963407;
    return std::rotl(state, 32);
  };
  const auto any = [&] { return std::bit_cast<T>(static_cast<BitsOf<T>>(next())); };
  const auto near_one = [&] {
    const auto significand = static_cast<T>(static_cast<i32>(next()) >> (next() % 32));
    return std::ldexp(significand, static_cast<int>(next() % 64) - 48);
  };
  for (int i = 0; i < 10'000; ++i) {
    const T x = near_one() / 3;
    const T y = near_one();
    values.insert(values.end(), {any(), any(), any(), near_one(), y, near_one(), x, y, -(x * y)});
  }
  return values;
}

template <typename T>
bool same_number(T a, T b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

struct HelperKernels {
  template <typename... Arguments>
  void run(const std::string& name, std::size_t threads, const Arguments&... arguments) const {
    stream.launch(module.kernel(name), {.grid = threads}, arguments...);
  }

  Stream stream{select_device("cpu")};
  Module module{stream.device(), Source::embedded(compiler_test_sources, "helpers.kernel.cpp")};
};

TEST_SUITE_BEGIN("helpers");

TEST_CASE_TEMPLATE("fma, rounding and narrowing are exact", T, f32, f64) {
  const HelperKernels kernels;
  const Stream& stream = kernels.stream;
  const std::string type = sizeof(T) == 4 ? "<f32>" : "<f64>";
  const std::vector<T> x = awkward_values<T>();
  const auto in = stream.upload(x);
  const auto out = stream.allocate<T>(5 * x.size());
  std::size_t wrong = 0;

  kernels.run("fused" + type, x.size() / 3, in, out);
  std::vector<T> results = stream.download(out);
  for (std::size_t i = 0; i < x.size(); i += 3) {
    wrong += !same_number(results[i / 3], std::fma(x[i], x[i + 1], x[i + 2]));
  }
  CHECK(std::exchange(wrong, 0) == 0);

  kernels.run("rounded" + type, x.size(), in, out);
  results = stream.download(out);
  const T* result = results.data();
  for (const T v : x) {
    for (const T right :
         {std::floor(v), std::ceil(v), std::trunc(v), std::round(v), std::rint(v)}) {
      wrong += !same_number(*result++, right);
    }
  }
  CHECK(std::exchange(wrong, 0) == 0);

  const auto halves = stream.allocate<u16>(x.size());
  const auto bfloats = stream.allocate<u16>(x.size());
  kernels.run("narrowed" + type, x.size(), in, halves, bfloats);
  for (const auto& [dtype, buffer] : {std::pair{TN_DTYPE_F16, halves}, {TN_DTYPE_BF16, bfloats}}) {
    const std::vector<u16> codes = stream.download(buffer);
    for (std::size_t i = 0; i < x.size(); ++i) {
      wrong += !same_number(decode_narrow_float(dtype, codes[i]),
                            decode_narrow_float(dtype, encode_narrow_float(dtype, x[i])));
    }
    CHECK(std::exchange(wrong, 0) == 0);
  }
}

TEST_CASE("every half widens exactly") {
  const HelperKernels kernels;
  const auto out = kernels.stream.allocate<f32>(65536);
  kernels.run("widened", out.size(), out);
  std::size_t wrong = 0;
  for (u32 code = 0; const f64 value : kernels.stream.download(out)) {
    wrong += !same_number(value, decode_narrow_float(TN_DTYPE_F16, code++));
  }
  CHECK(wrong == 0);
}

TEST_CASE("the minimum and the maximum prefer a number to NaN") {
  constexpr u16 one = 0x3c00;
  constexpr u16 minus_two = 0xc000;
  constexpr u16 nan = 0x7e00;
  const HelperKernels kernels;
  const auto pairs = kernels.stream.upload(
      std::vector<u16>{one, minus_two, minus_two, one, nan, one, minus_two, nan});
  const auto out = kernels.stream.allocate<f32>(pairs.size());
  kernels.run("ordered", pairs.size() / 2, pairs, out);
  CHECK(kernels.stream.download(out) == std::vector<f32>{-2, 1, -2, 1, 1, 1, -2, -2});
}

TEST_CASE("128-bit integers divide") {
  const HelperKernels kernels;
  const auto words = kernels.stream.upload(std::vector<u64>{5, 7, 1, 2, 0, 0, 0, 0});
  kernels.run("divided", 1, words);
  CHECK(kernels.stream.download(words.view(4, 4)) == std::vector<u64>{3, 0, 2, 1});
}

TEST_CASE("memory is moved, copied and set") {
  constexpr u64 count = 150;
  const HelperKernels kernels;
  std::vector<u8> bytes(3 * count + 1);
  for (u8 next = 0; u8& byte : bytes) byte = next++;
  const auto buffer = kernels.stream.upload(bytes);
  kernels.run("moved", 1, buffer, count);
  std::memmove(&bytes[3], bytes.data(), count);
  std::memmove(&bytes[1], &bytes[8], count);
  std::memcpy(&bytes[2 * count], bytes.data(), count);
  std::memset(&bytes[5], 7, count / 2);
  CHECK(kernels.stream.download(buffer) == bytes);
}

TEST_SUITE_END();

}  // namespace
}  // namespace tenon
