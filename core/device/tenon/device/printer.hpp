/// \file
/// `Printer`, which turns values into one record of the print ring.
#pragma once

#include <type_traits>
#include <utility>

#include <tenon/device/atomic.hpp>
#include <tenon/device/print_record.hpp>
#include <tenon/device/thread.hpp>

namespace tenon {

class Printer;

namespace detail {

template <typename T>
concept CString =
    std::is_same_v<std::decay_t<T>, const char*> || std::is_same_v<std::decay_t<T>, char*>;

template <typename T>
concept Address = std::is_pointer_v<std::decay_t<T>> || std::is_null_pointer_v<T>;

/// The integers that are classes: those past 64 bits.
template <typename T>
concept WideIntegerClass = T::scalar_dtype >= DType::i128 && T::scalar_dtype <= DType::u256;

template <typename T>
concept FloatClass = T::scalar_dtype >= DType::f16 && T::scalar_dtype <= DType::f8_e3m4;

/// A string that ends at its NUL or after `limit` bytes.
struct LimitedString {
  const char* text;
  u32 limit;
};

/// A `LimitedString` that is taken to be as long as its limit, and so needs no measuring.
struct SizedString : LimitedString {};

template <typename... Values>
u32 write_record(print_record::Kind kind, const Values&... values);

TN_INLINE print_record::Ring* print_ring() {
  return reinterpret_cast<print_record::Ring*>(launch_header().print_ring);
}

}  // namespace detail

/// Collects the parts of one printed line. To make a type printable, define beside it
///
///     void print_to(Printer& out, const Point& point) { out('(', point.x, ", ", point.y, ')'); }
///
/// A print calls it twice, to measure the line and to write it. Both calls must append values of
/// the same types.
class Printer {
 public:
  /// Appends printable values, with nothing between them.
  template <typename... Values>
  TN_INLINE void operator()(const Values&... values) {
    (append(values), ...);
  }

 private:
  using Item = print_record::Item;

  template <typename... Values>
  friend u32 detail::write_record(print_record::Kind kind, const Values&... values);

  template <typename T>
  TN_INLINE void append(const T& value) {
    if constexpr (std::is_same_v<T, detail::SizedString>) {
      append_string(value.text, value.limit);
    } else if constexpr (std::is_same_v<T, detail::LimitedString>) {
      append_pointed(value.text, value.limit);
    } else if constexpr (detail::CString<T> && !std::is_array_v<T>) {
      append_pointed(value, ~0U);
    } else if constexpr (detail::CString<T> && sizeof(T) <= 4) {
      append_short(value, std::make_index_sequence<sizeof(T)>{});
    } else if constexpr (detail::CString<T>) {
      append_string(value, sizeof(T));
    } else if constexpr (detail::Address<T>) {
      append_bits(Item::pointer, 8, reinterpret_cast<u64>(value));
    } else if constexpr (std::is_same_v<T, bool>) {
      append_bits(Item::boolean, 1, u32{value});
    } else if constexpr (std::is_same_v<T, char>) {
      append_bits(Item::character, 1, u32{static_cast<u8>(value)});
    } else if constexpr (std::is_integral_v<T>) {
      append_bits(std::is_signed_v<T> ? Item::signed_integer : Item::unsigned_integer, sizeof(T),
                  +value);
    } else if constexpr (std::is_same_v<T, f32> || std::is_same_v<T, f64>) {
      append_bits(Item::floating, sizeof(T) == 4 ? TN_DTYPE_F32 : TN_DTYPE_F64, value);
    } else if constexpr (detail::FloatClass<T>) {
      using Code = std::conditional_t<sizeof(T) == 1, u8, u16>;
      append_bits(Item::floating, static_cast<u32>(T::scalar_dtype),
                  u32{__builtin_bit_cast(Code, value)});
    } else if constexpr (detail::WideIntegerClass<T>) {
      constexpr bool is_signed = T::scalar_dtype == DType::i128 || T::scalar_dtype == DType::i256;
      append_bits(is_signed ? Item::signed_integer : Item::unsigned_integer, sizeof(T), value);
    } else if constexpr (requires { print_to(*this, value); }) {
      print_to(*this, value);
    } else {
      static_assert(
          std::is_enum_v<T>,
          "to print this type, define `void print_to(tenon::Printer&, const T&)` in its namespace");
      if constexpr (std::is_enum_v<T>) append(+static_cast<std::underlying_type_t<T>>(value));
    }
  }

  template <typename T>
  TN_INLINE void append_bits(Item item, u32 length, const T& value) {
    struct Words {
      u32 at[sizeof(T) / 4];
    };
    put(print_record::tag(item, length));
    for (const u32 word : __builtin_bit_cast(Words, value).at) put(word);
  }

  // Loops are most of what a print costs to compile. A separator has none, a literal one, and only
  // a pointer's string two.

  template <size_t... I>
  TN_INLINE void append_short(const char* text, std::index_sequence<I...> /*bytes*/) {
    u32 length = 0;
    static_cast<void>(((text[I] != '\0' && ++length != 0) && ...));
    // An empty string has no word of bytes, and a second empty one stands in for it.
    const u32 word = ((u32{static_cast<u8>(text[I])} << (8 * I)) | ...);
    put(print_record::tag(Item::string, length));
    put(length == 0 ? print_record::tag(Item::string, 0) : word);
  }

  TN_INLINE void append_pointed(const char* text, u32 limit) {
    if (text == nullptr) text = "(null)";
    if (!measuring_) {
      // A racing thread may have made the string longer since it was measured.
      const u32 room = 4 * string_words_;
      string_words_ -= write_string(text, limit < room ? limit : room);
      return;
    }
    u32 length = 0;
#pragma nounroll
    while (length < limit && text[length] != '\0') ++length;
    string_words_ += (length + 3) / 4;
    ++used_;
  }

  TN_INLINE void append_string(const char* text, u32 limit) {
    if (measuring_) {
      used_ += 1 + (limit + 3) / 4;
    } else {
      write_string(text, limit);
    }
  }

  /// Returns how many words its bytes took.
  TN_INLINE u32 write_string(const char* text, u32 limit) {
    const u32 first = used_;
    u32 length = 0;
    u32 word = 0;
#pragma nounroll
    for (; length < limit && text[length] != '\0'; ++length) {
      word = (length % 4 == 0 ? 0 : word) | u32{static_cast<u8>(text[length])} << (length % 4 * 8);
      if (length % 4 == 3) *word_at(first + 1 + length / 4) = word;
    }
    if (length % 4 != 0) *word_at(first + 1 + length / 4) = word;
    put(print_record::tag(Item::string, length));
    used_ += (length + 3) / 4;
    return (length + 3) / 4;
  }

  TN_INLINE u32* word_at(u32 index) const { return words_ + ((start_ + index) & position_mask_); }

  TN_INLINE void put(u32 word) {
    if (!measuring_) *word_at(used_) = word;
    ++used_;
  }

  TN_INLINE u32 measured_words() const { return used_ + string_words_; }

  TN_INLINE void start_writing(print_record::Ring* ring, u32 start) {
    words_ = reinterpret_cast<u32*>(ring + 1);
    position_mask_ = ring->capacity - 1;
    start_ = start;
    used_ = 1;
    measuring_ = false;
  }

  TN_INLINE void publish(print_record::Kind kind, u32 length) {
    // Strings that were shorter than their room leave some over.
#pragma nounroll
    while (used_ < length) put(print_record::tag(Item::string, 0));
    atomic_store(word_at(0), print_record::tag(kind, length), Order::release, Scope::system);
  }

  u32* words_ = nullptr;
  u32 position_mask_ = 0;
  u32 start_ = 0;
  u32 used_ = 1;
  u32 string_words_ = 0;  ///< Measured for the bytes of pointers' strings, and not yet written.
  bool measuring_ = true;
};

/// Follows the protocol of print_record.hpp. Returns the ring's counter at the record's end, or 0
/// if the record was dropped. Once inlined, the measuring pass is a constant, apart from the
/// lengths of run-time strings and tensors.
template <typename... Values>
TN_INLINE u32 detail::write_record(print_record::Kind kind, const Values&... values) {
  Printer out;
  out(values...);
  const u32 length = out.measured_words();
  print_record::Ring* const ring = print_ring();
  const u32 claimed = atomic_add(&ring->claimed, length) + length;
  const u32 consumed = atomic_load(&ring->consumed, Order::acquire, Scope::system);
  // Signed, because later claims may already have been consumed.
  if (static_cast<i32>(claimed - consumed) > static_cast<i32>(ring->capacity)) {
    atomic_sub(&ring->claimed, length);
    atomic_add(&ring->dropped, 1);
    return 0;
  }
  const u32 start = atomic_add(&ring->placed, length);
  out.start_writing(ring, start);
  out(values...);
  out.publish(kind, length);
  return start + length;
}

/// Prints as `(x, y, z)`.
template <typename T>
TN_INLINE void print_to(Printer& out, const Index3<T>& index) {
  out('(', index.x, ", ", index.y, ", ", index.z, ')');
}

}  // namespace tenon
