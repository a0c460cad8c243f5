#include "cli/array.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <optional>

#include <tenon/host/element_types.hpp>

#include "cli/numbers.hpp"
#include "core/support/names.hpp"
#include "core/support/narrow_float.hpp"
#include "core/support/text.hpp"

namespace tenon::cli {
namespace {

/// Any element, exactly: no float type holds every 64-bit integer on every host.
struct Number {
  bool is_integer;
  __int128 integer;
  double real;
};

template <typename T>
Number read(const char* place) {
  T element;
  std::memcpy(&element, place, sizeof element);
  if constexpr (std::is_integral_v<T>) {
    return {true, element, static_cast<double>(element)};
  } else if constexpr (std::is_floating_point_v<T>) {
    return {false, 0, element};
  } else {
    return {false, 0, decode_narrow_float(T::scalar_dtype, element.bits)};
  }
}

/// False if `T` cannot hold the number.
template <typename T>
bool write(Number number, char* place) {
  T element;
  if constexpr (std::is_same_v<T, bool>) {
    element = number.real != 0;
  } else if constexpr (std::is_integral_v<T>) {
    if (number.real != std::trunc(number.real) || std::fabs(number.real) > 0x1p64) return false;
    const __int128 whole = number.is_integer ? number.integer : static_cast<__int128>(number.real);
    if (whole < std::numeric_limits<T>::min() || whole > std::numeric_limits<T>::max())
      return false;
    element = static_cast<T>(whole);
  } else if constexpr (std::is_floating_point_v<T>) {
    element = number.is_integer ? static_cast<T>(number.integer) : static_cast<T>(number.real);
  } else {
    element.bits = encode_narrow_float(T::scalar_dtype, number.real);
  }
  std::memcpy(place, &element, sizeof element);
  return true;
}

struct Codec {
  tn_dtype dtype;
  Number (*read)(const char*);
  bool (*write)(Number, char*);
};

template <typename... Types>
constexpr Codec codecs_of[] = {{dtype_of<Types>, read<Types>, write<Types>}...};

constexpr std::span<const Codec> codecs =
    codecs_of<bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, f8_e4m3fn,
              f8_e4m3fnuz, f8_e5m2, f8_e5m2fnuz, f8_e3m4>;

const Codec& codec_for(tn_dtype dtype) {
  for (const Codec& codec : codecs) {
    if (codec.dtype == dtype) return codec;
  }
  fail(TN_ERROR_INTERNAL, "the host cannot convert {}", dtype_name(dtype));
}

std::optional<Number> read_text(tn_dtype dtype, std::string_view text) {
  if (dtype == TN_DTYPE_BOOL) {
    const std::optional<bool> truth = parse_bool(text);
    return truth ? std::optional<Number>{{true, *truth, *truth ? 1.0 : 0.0}} : std::nullopt;
  }
  if (dtype <= TN_DTYPE_U64) {
    const std::optional<__int128> whole = parse_wide_integer(text);
    return whole ? std::optional<Number>{{true, *whole, static_cast<double>(*whole)}}
                 : std::nullopt;
  }
  const std::optional<double> real = parse_real(text);
  return real ? std::optional<Number>{{false, 0, *real}} : std::nullopt;
}

}  // namespace

std::uint64_t count_bytes(tn_dtype dtype, const std::vector<std::int64_t>& extents,
                          std::string_view name) {
  auto bytes = static_cast<std::int64_t>(dtype_bytes(dtype));
  bool empty = false;
  for (const std::int64_t extent : extents) {
    empty = empty || extent == 0;
    if (extent != 0 && __builtin_mul_overflow(bytes, extent, &bytes)) {
      fail(TN_ERROR_INVALID_ARGUMENT, "{}: its shape is too large for any memory", name);
    }
  }
  return empty ? 0 : bytes;
}

tn_dtype parse_element_type(std::string_view text) {
  std::vector<std::string> names;
  for (const Codec& codec : codecs) {
    if (dtype_name(codec.dtype) == text) return codec.dtype;
    names.emplace_back(dtype_name(codec.dtype));
  }
  fail(TN_ERROR_INVALID_ARGUMENT, "'{}' is not an element type. The types are: {}", text,
       join(names, ", "));
}

Array convert(Array array, tn_dtype dtype, std::string_view name) {
  if (array.dtype == dtype) return array;
  const Codec& from = codec_for(array.dtype);
  const Codec& to = codec_for(dtype);
  const std::size_t from_bytes = dtype_bytes(array.dtype);
  const std::size_t to_bytes = dtype_bytes(dtype);
  const std::size_t count = array.bytes.size() / from_bytes;
  Array result{dtype, std::move(array.extents), std::string(count * to_bytes, '\0')};
  for (std::size_t index = 0; index < count; ++index) {
    const Number number = from.read(&array.bytes[index * from_bytes]);
    if (!to.write(number, &result.bytes[index * to_bytes])) {
      fail(TN_ERROR_INVALID_ARGUMENT, "{}: element {} is {}, which {} cannot hold", name, index,
           number.real, dtype_name(dtype));
    }
  }
  return result;
}

Array parse_number(tn_dtype dtype, std::string_view text, std::string_view name) {
  Array array{dtype, {}, std::string(dtype_bytes(dtype), '\0')};
  const Codec& codec = codec_for(dtype);
  const std::optional<Number> number = read_text(dtype, text);
  if (!number || !codec.write(*number, array.bytes.data()) ||
      std::isfinite(number->real) != std::isfinite(codec.read(array.bytes.data()).real)) {
    fail(TN_ERROR_INVALID_ARGUMENT, "{}: '{}' is not a value of type {}", name, text,
         dtype_name(dtype));
  }
  return array;
}

}  // namespace tenon::cli
