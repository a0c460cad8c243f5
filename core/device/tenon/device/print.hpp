/// \file
/// `print` and `printf`. A call's output is never split or mixed with another's, and reaches the
/// host by the next synchronisation at the latest.
#pragma once

#include <utility>

#include <tenon/device/print_format.hpp>
#include <tenon/device/printer.hpp>

namespace tenon {
namespace detail {

/// Prints as a space and then `value`.
template <typename T>
struct Spaced {
  const T& value;
};

template <typename T>
TN_INLINE void print_to(Printer& out, const Spaced<T>& spaced) {
  out(' ', spaced.value);
}

/// Prints as what the conversion `use` reads of `value`.
template <typename T>
struct Converted {
  const T& value;
  FormatUse use;
  i32 previous;  ///< The argument before, which `%.*s` takes as its precision.
};

template <typename T>
TN_INLINE void print_to(Printer& out, const Converted<T>& converted) {
  const auto& [value, use, previous] = converted;
  if constexpr (CString<T>) {
    // With a precision, a string need not end in NUL. A negative one means none.
    const i32 precision = use.precision == FormatUse::from_argument ? previous : use.precision;
    if (use.conversion == 's') return out(LimitedString{value, static_cast<u32>(precision)});
    out(static_cast<const void*>(value));
  } else if constexpr (std::is_enum_v<T>) {
    out(+static_cast<std::underlying_type_t<T>>(value));
  } else if constexpr (std::is_integral_v<T>) {
    out(+value);
  } else {
    out(value);
  }
}

template <typename T>
TN_INLINE i32 as_precision(const T& value) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) return static_cast<i32>(value);
  return 0;
}

template <typename... Values, size_t... I>
TN_INLINE void write_formatted(const Format<Values...>& format,
                               std::index_sequence<I...> /*unused*/, const Values&... values) {
  [[maybe_unused]] const i32 previous[] = {0, as_precision(values)...};
  write_record(print_record::Kind::format, SizedString{{format.text, format.length}},
               Converted<Values>{values, format.uses[I], previous[I]}...);
}

}  // namespace detail

/// Prints values with spaces between them, and ends the line. It takes numbers of every type,
/// strings, pointers, indices, vectors, layouts, tensors, and any type with a `print_to` (see
/// `Printer`).
template <typename First, typename... Rest>
TN_INLINE void print(const First& first, const Rest&... rest) {
  detail::write_record(print_record::Kind::text, first, detail::Spaced<Rest>{rest}..., '\n');
}

/// Prints an empty line.
template <typename = void>
TN_INLINE void print() {
  print("");
}

/// Prints what C's `printf` would. The format is a constant, and is checked against the arguments
/// at compile time. An integer conversion takes an integer of any width, and a floating-point one
/// any floating-point type, so length modifiers are optional. There is no `%n`.
template <typename... Values>
TN_INLINE void printf(detail::Format<std::type_identity_t<Values>...> format,
                      const Values&... values) {
  detail::write_formatted(format, std::index_sequence_for<Values...>{}, values...);
}

}  // namespace tenon
