#include "kernels/tests/guarded_tensor.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "core/support/names.hpp"
#include "core/support/narrow_float.hpp"
#include "core/support/text.hpp"

namespace tenon::testing {
namespace {

constexpr auto guard = std::byte{0xff};
constexpr i64 guard_elements = 256;

bool is_signed(tn_dtype dtype) { return dtype >= TN_DTYPE_I8 && dtype <= TN_DTYPE_I64; }

// An element travels in the low bytes of a u64, which come first on every host that Tenon has.
u64 encode(tn_dtype dtype, double value) {
  if (dtype == TN_DTYPE_BOOL) return value != 0 ? 1 : 0;
  if (dtype == TN_DTYPE_F64) return std::bit_cast<u64>(value);
  if (dtype == TN_DTYPE_F32) return std::bit_cast<u32>(static_cast<f32>(value));
  return is_float(dtype) ? encode_narrow_float(dtype, value) : static_cast<i64>(value);
}

double decode(tn_dtype dtype, u64 bits) {
  if (dtype == TN_DTYPE_F64) return std::bit_cast<f64>(bits);
  if (dtype == TN_DTYPE_F32) return std::bit_cast<f32>(static_cast<u32>(bits));
  if (is_float(dtype)) return decode_narrow_float(dtype, bits);
  const auto unused = 64 - 8 * dtype_bytes(dtype);
  if (is_signed(dtype)) return static_cast<double>(static_cast<i64>(bits << unused) >> unused);
  return static_cast<double>(bits << unused >> unused);
}

double draw(tn_dtype dtype, Random& random) {
  constexpr i64 range = i64{1} << 20;
  if (dtype == TN_DTYPE_BOOL) return random.one_in(2) ? 1 : 0;
  if (is_float(dtype)) return std::ldexp(random.between(-range * range, range * range), -40);
  return static_cast<double>(random.between(is_signed(dtype) ? -range : 0, range));
}

/// The axes from the fastest to the slowest.
std::vector<std::size_t> order_axes(std::size_t rank, Placement placement, Random& random) {
  std::vector<std::size_t> order(rank);
  std::iota(order.rbegin(), order.rend(), 0);
  if (placement == Placement::aligned && rank > 1 && random.one_in(2))
    std::swap(order[0], order[1]);
  for (std::size_t count = rank; placement == Placement::awkward && count > 1; --count) {
    std::swap(order[count - 1], order[random.between(0, static_cast<i64>(count) - 1)]);
  }
  return order;
}

std::string to_text(const Shape& shape) {
  std::string text;
  for (const i64 number : shape) text += format(" {}", number);
  return text;
}

}  // namespace

i64 Random::between(i64 low, i64 high) {
  u64 bits = state_ += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return low + static_cast<i64>((bits ^ (bits >> 31)) % static_cast<u64>(high - low + 1));
}

GuardedTensor::GuardedTensor(const Stream& stream, tn_dtype dtype, const Shape& shape,
                             Placement placement, Random& random)
    : stream_{stream} {
  const auto bytes = static_cast<i64>(dtype_bytes(dtype));
  const bool awkward = placement == Placement::awkward;
  Shape strides(shape.size());
  i64 offset = guard_elements + (awkward ? random.between(0, 7) : 0);
  i64 stride = awkward && random.one_in(4) ? 2 : 1;
  for (const std::size_t axis : order_axes(shape.size(), placement, random)) {
    const i64 extent = std::max<i64>(shape[axis], 1);
    const bool reversed = awkward && random.one_in(6);
    strides[axis] = reversed ? -stride : stride;
    if (reversed) offset += (extent - 1) * stride;
    stride *= extent;
    if (awkward) stride += random.between(0, 2);
    if (placement == Placement::aligned) {
      stride = (ceil_div(stride * bytes, 16) + random.between(0, 1)) * 16 / bytes;
    }
  }
  view_ = {stream.allocate((stride + 2 * guard_elements) * bytes), dtype, shape, strides, offset};
  stream.fill(view_.buffer, guard);
}

std::string GuardedTensor::describe() const {
  return format("{}, shape{}, strides{}, offset {}", dtype_name(view_.dtype),
                to_text(view_.extents), to_text(view_.strides), view_.offset);
}

std::vector<i64> GuardedTensor::offsets() const {
  const auto bytes = static_cast<i64>(dtype_bytes(view_.dtype));
  std::vector<i64> all{view_.offset * bytes};
  for (std::size_t axis = 0; axis < view_.extents.size(); ++axis) {
    std::vector<i64> finer;
    for (const i64 start : all) {
      for (i64 index = 0; index < view_.extents[axis]; ++index) {
        finer.push_back(start + index * view_.strides[axis] * bytes);
      }
    }
    all = std::move(finer);
  }
  return all;
}

std::vector<double> GuardedTensor::randomize(Random& random) const {
  std::vector<std::byte> memory(view_.buffer.size(), guard);
  std::vector<double> values;
  for (const i64 offset : offsets()) {
    const u64 bits = encode(view_.dtype, draw(view_.dtype, random));
    std::memcpy(&memory[offset], &bits, dtype_bytes(view_.dtype));
    values.push_back(decode(view_.dtype, bits));
  }
  stream_.upload(view_.buffer, memory);
  return values;
}

std::vector<double> GuardedTensor::read() const {
  std::vector<std::byte> memory = stream_.download(view_.buffer);
  const std::size_t bytes = dtype_bytes(view_.dtype);
  std::vector<double> values;
  for (const i64 offset : offsets()) {
    u64 bits = 0;
    std::memcpy(&bits, &memory[offset], bytes);
    std::fill_n(&memory[offset], bytes, guard);
    values.push_back(decode(view_.dtype, bits));
  }
  const auto stray = std::ranges::find_if(memory, [](std::byte byte) { return byte != guard; });
  if (stray != memory.end()) {
    fail(TN_ERROR_INTERNAL, "byte {} was written, outside the tensor ({})", stray - memory.begin(),
         describe());
  }
  return values;
}

bool is_float(tn_dtype dtype) { return dtype >= TN_DTYPE_F16 && dtype <= TN_DTYPE_F8_E3M4; }

double as_element(tn_dtype dtype, double value) { return decode(dtype, encode(dtype, value)); }

double rounding_error(tn_dtype dtype, double value) {
  if (!is_float(dtype)) return 0;
  // Half the distance between neighbouring codes: those at 1, scaled, or those at 0.
  const double spacing = decode(dtype, encode(dtype, 1) + 1) - 1;
  return std::max(spacing * std::fabs(value), decode(dtype, 1)) / 2;
}

i64 broadcast_index(const Shape& shape, const Shape& to, i64 index) {
  i64 source = 0;
  i64 stride = 1;
  for (std::size_t back = 1; back <= shape.size(); ++back) {
    const i64 extent = shape[shape.size() - back];
    source += index % to[to.size() - back] % extent * stride;
    index /= to[to.size() - back];
    stride *= extent;
  }
  return source;
}

}  // namespace tenon::testing
