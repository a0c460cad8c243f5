#include "bench/matmul/workload.hpp"

#include <cmath>
#include <numbers>

#include "core/support/names.hpp"
#include "core/support/narrow_float.hpp"
#include "core/support/text.hpp"

namespace tenon::bench {
namespace {

constexpr int sample_count = 512;
/// All bits set are a NaN in every type here.
constexpr std::byte poison{0xff};

/// Knuth's linear congruential generator: <random> would take longer than the timing does.
class Random {
 public:
  u32 next() {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return state_ >> 32;
  }

  f64 normal() {
    const f64 radius = std::sqrt(-2 * std::log((next() + 1.0) / 0x1p32));
    return radius * std::cos(2 * std::numbers::pi * next() / 0x1p32);
  }

 private:
  u64 state_ = 1;
};

f64 decode(tn_dtype dtype, u32 code) {
  return dtype == TN_DTYPE_F32 ? std::bit_cast<f32>(code) : decode_narrow_float(dtype, code);
}

/// Normal values of one type, from which matrices are drawn: encoding each element is too slow.
struct Palette {
  static constexpr u32 size = 1 << 16;

  Palette(tn_dtype dtype, Random& random) {
    for (u32 entry = 0; entry < size; ++entry) {
      const auto value = static_cast<f32>(random.normal());
      codes.push_back(dtype == TN_DTYPE_F32 ? std::bit_cast<u32>(value)
                                            : encode_narrow_float(dtype, value));
      values.push_back(decode(dtype, codes.back()));
    }
  }

  std::vector<u32> codes;
  std::vector<f64> values;
};

std::vector<u16> draw_entries(i64 count, Random& random) {
  std::vector<u16> entries(count);
  for (u16& entry : entries) entry = random.next() >> 16;
  return entries;
}

template <typename Code>
Buffer<> upload(const Stream& stream, const Palette& palette, const std::vector<u16>& entries) {
  std::vector<Code> codes(entries.size());
  for (std::size_t index = 0; index < codes.size(); ++index) {
    codes[index] = palette.codes[entries[index]];
  }
  return stream.upload(codes).template as<std::byte>();
}

}  // namespace

Workload::Workload(const Bench& bench, const Product& product)
    : stream_{bench.stream()}, product_{product} {
  const auto [dtype, m, n, k, b_transposed] = product;
  Random random;
  const Palette palette{dtype, random};
  const std::vector<u16> a = draw_entries(m * k, random);
  const std::vector<u16> b = draw_entries(k * n, random);

  for (int sample = 0; sample < sample_count; ++sample) {
    // The first is the far corner, where edges go wrong.
    const i64 row = sample == 0 ? m - 1 : random.next() % m;
    const i64 column = sample == 0 ? n - 1 : random.next() % n;
    f64 sum = 0;
    for (i64 step = 0; step < k; ++step) {
      const i64 in_b = b_transposed ? column * k + step : step * n + column;
      sum += palette.values[a[row * k + step]] * palette.values[b[in_b]];
    }
    samples_.push_back({row * n + column, sum});
  }

  const u64 element_bytes = dtype_bytes(dtype);
  const auto place = element_bytes == 2 ? upload<u16> : upload<u32>;
  const Operands first{place(stream_, palette, a), place(stream_, palette, b),
                       stream_.allocate(m * n * element_bytes)};
  bytes_ = first.a.size() + first.b.size() + first.c.size();
  const auto clone = [&](const Buffer<>& original) {
    Buffer<> copy = stream_.allocate(original.size());
    stream_.copy(copy, original);
    return copy;
  };
  sets_.push_back(first);
  while (sets_.size() < bench.sets_past_cache(bytes_)) {
    sets_.push_back({clone(first.a), clone(first.b), clone(first.c)});
  }
}

void Workload::check(const Side& side) const {
  const Buffer<>& c = operands(0).c;
  stream_.fill(c, poison);
  stream_.synchronize();
  side.run(0);

  // Room for rounding the result, and for partial sums of the typical size sqrt(k).
  const f64 precision = product_.dtype == TN_DTYPE_F32 ? 0x1p-15 : 0x1p-6;
  const auto judge = [&]<typename Code>(std::span<Code> codes) {
    std::size_t unwritten = 0;
    for (const Code code : codes) unwritten += code == static_cast<Code>(-1);
    if (unwritten > 0)
      fail(TN_ERROR_INTERNAL, "{} left {} elements unwritten", side.name, unwritten);
    for (const auto [index, expected] : samples_) {
      const f64 actual = decode(product_.dtype, codes[index]);
      const f64 tolerance = precision * (std::abs(expected) + std::sqrt(product_.k));
      if (std::abs(actual - expected) <= tolerance) continue;
      fail(TN_ERROR_INTERNAL, "{} gave {} at ({}, {}), expected {}", side.name, actual,
           index / product_.n, index % product_.n, expected);
    }
  };
  if (dtype_bytes(product_.dtype) == 2) {
    stream_.map(c.as<u16>(), TN_ACCESS_READ, judge);
  } else {
    stream_.map(c.as<u32>(), TN_ACCESS_READ, judge);
  }
}

}  // namespace tenon::bench
