#include "core/runtime/print/value.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "core/runtime/print/record.hpp"
#include "core/support/narrow_float.hpp"
#include "core/support/text.hpp"

namespace tenon::runtime {
namespace {

using print_record::Item;

constexpr std::uint32_t widest_integer_bytes = 32;

std::size_t words_in(Item type, std::uint32_t length) {
  switch (type) {
    case Item::signed_integer:
    case Item::unsigned_integer:
      require_sound_record(length >= 1 && length <= widest_integer_bytes);
      [[fallthrough]];
    case Item::string:
      return (length + 3) / 4;
    case Item::floating:
      return length == TN_DTYPE_F64 ? 2 : 1;
    case Item::boolean:
    case Item::character:
      return 1;
    case Item::pointer:
      return 2;
  }
  require_sound_record(false);
  return 0;
}

void negate(std::vector<std::uint32_t>& words) {
  bool carry = true;
  for (std::uint32_t& word : words) {
    word = ~word + (carry ? 1 : 0);
    carry = carry && word == 0;
  }
}

/// Returns the remainder.
std::uint32_t divide(std::vector<std::uint32_t>& words, std::uint32_t divisor) {
  std::uint64_t remainder = 0;
  for (std::size_t index = words.size(); index-- > 0;) {
    const std::uint64_t dividend = remainder << 32 | words[index];
    words[index] = static_cast<std::uint32_t>(dividend / divisor);
    remainder = dividend % divisor;
  }
  return static_cast<std::uint32_t>(remainder);
}

}  // namespace

void require_sound_record(bool well_formed) {
  if (!well_formed) fail(TN_ERROR_INTERNAL, "a print record is damaged");
}

PrintValue PrintValue::take(std::span<const std::uint32_t>& rest) {
  require_sound_record(!rest.empty());
  PrintValue value;
  value.type_ = static_cast<Item>(rest[0] & 0xff);
  value.length_ = length_of(rest[0]);
  const std::size_t count = words_in(value.type_, value.length_);
  require_sound_record(count < rest.size());
  value.words_ = rest.subspan(1, count);
  rest = rest.subspan(1 + count);
  return value;
}

std::string PrintValue::plain() const {
  switch (type_) {
    case Item::string:
      return std::string{string()};
    case Item::floating:
      if (length_ == TN_DTYPE_F64) return format("{}", floating());
      if (length_ == TN_DTYPE_F32) return format("{}", static_cast<float>(floating()));
      return format("{:g}", floating());
    case Item::boolean:
      return low_bits() != 0 ? "true" : "false";
    case Item::character:
      return {static_cast<char>(low_bits())};
    case Item::pointer:
      return format("{:#x}", low_bits());
    default:
      const auto [negative, magnitude] = digits(10, type_ == Item::signed_integer);
      return negative ? '-' + magnitude : magnitude;
  }
}

std::string_view PrintValue::string() const {
  require_sound_record(type_ == Item::string);
  return {reinterpret_cast<const char*>(words_.data()), length_};
}

double PrintValue::floating() const {
  require_sound_record(type_ == Item::floating);
  if (length_ == TN_DTYPE_F64)
    return std::bit_cast<double>(words_[0] | std::uint64_t{words_[1]} << 32);
  if (length_ == TN_DTYPE_F32) return std::bit_cast<float>(words_[0]);
  return decode_narrow_float(static_cast<tn_dtype>(length_), words_[0]);
}

std::uint64_t PrintValue::low_bits() const {
  require_sound_record(type_ != Item::string && type_ != Item::floating);
  if (words_.size() > 1) return words_[0] | std::uint64_t{words_[1]} << 32;
  if (type_ == Item::signed_integer) return std::int64_t{static_cast<std::int32_t>(words_[0])};
  return words_[0];
}

PrintValue::Digits PrintValue::digits(std::uint32_t base, bool as_signed) const {
  require_sound_record(type_ != Item::string && type_ != Item::floating);
  std::vector<std::uint32_t> words{words_.begin(), words_.end()};
  Digits result{.negative = as_signed && words.back() >> 31 != 0};
  if (result.negative) negate(words);
  do {
    result.magnitude += "0123456789abcdef"[divide(words, base)];
  } while (std::any_of(words.begin(), words.end(), [](std::uint32_t word) { return word != 0; }));
  std::reverse(result.magnitude.begin(), result.magnitude.end());
  return result;
}

}  // namespace tenon::runtime
