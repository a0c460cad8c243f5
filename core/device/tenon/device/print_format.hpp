/// \file
/// Checks a printf format against its arguments at compile time.
#pragma once

#include <tenon/device/printer.hpp>

namespace tenon::detail {

enum class FormatArgument : u8 { none, integer, floating, string, pointer, other };

template <typename T>
inline constexpr FormatArgument format_argument = [] {
  if (CString<T>) return FormatArgument::string;
  if (Address<T>) return FormatArgument::pointer;
  if (std::is_integral_v<T> || std::is_enum_v<T> || WideIntegerClass<T>) {
    return FormatArgument::integer;
  }
  if (std::is_floating_point_v<T> || FloatClass<T>) return FormatArgument::floating;
  return FormatArgument::other;
}();

enum class FormatFault : u8 {
  none,
  too_few,
  too_many,
  unknown_conversion,
  writes,
  not_integer,
  not_floating,
  not_string,
  not_pointer,
  star_not_integer,
};

/// What a format does with one argument.
struct FormatUse {
  static constexpr i32 unlimited = -1;
  static constexpr i32 from_argument = -2;

  char conversion = '*';
  i32 precision = unlimited;
};

/// Walks a format, and stops at its first fault.
class FormatParser {
 public:
  /// `arguments` ends in `none`. `uses` receives an entry for each of them.
  constexpr FormatParser(const char* text, const FormatArgument* arguments, FormatUse* uses)
      : text_(text), arguments_(arguments), uses_(uses) {}

  constexpr FormatFault parse() {
    while (fault_ == FormatFault::none && *text_ != '\0') {
      if (*text_++ == '%' && !skip("%")) parse_conversion();
    }
    if (*arguments_ != FormatArgument::none) fail(FormatFault::too_many);
    return fault_;
  }

 private:
  constexpr void parse_conversion() {
    while (skip("-+ #0")) {
    }
    parse_number();
    const i32 precision = skip(".") ? parse_number() : FormatUse::unlimited;
    if (skip("h")) {
      skip("h");
    } else if (skip("l")) {
      skip("l");
    } else {
      skip("jztL");
    }
    const FormatUse use{*text_, precision};
    const FormatArgument given = *arguments_;
    if (skip("diouxXc"))
      return take(use, given == FormatArgument::integer, FormatFault::not_integer);
    if (skip("fFeEgGaA"))
      return take(use, given == FormatArgument::floating, FormatFault::not_floating);
    if (skip("s")) return take(use, given == FormatArgument::string, FormatFault::not_string);
    const bool is_address = given == FormatArgument::pointer || given == FormatArgument::string;
    if (skip("p")) return take(use, is_address, FormatFault::not_pointer);
    fail(skip("n") ? FormatFault::writes : FormatFault::unknown_conversion);
  }

  /// A width or a precision.
  constexpr i32 parse_number() {
    if (skip("*")) {
      take({}, *arguments_ == FormatArgument::integer, FormatFault::star_not_integer);
      return FormatUse::from_argument;
    }
    u32 number = 0;
    while (*text_ >= '0' && *text_ <= '9') number = number * 10 + (*text_++ - '0');
    return static_cast<i32>(number);
  }

  constexpr void take(FormatUse use, bool suits, FormatFault otherwise) {
    if (*arguments_ == FormatArgument::none) return fail(FormatFault::too_few);
    if (!suits) return fail(otherwise);
    ++arguments_;
    *uses_++ = use;
  }

  constexpr bool skip(const char* any_of) {
    if (*text_ == '\0' || __builtin_strchr(any_of, *text_) == nullptr) return false;
    ++text_;
    return true;
  }

  constexpr void fail(FormatFault fault) {
    if (fault_ == FormatFault::none) fault_ = fault;
  }

  const char* text_;
  const FormatArgument* arguments_;
  FormatUse* uses_;
  FormatFault fault_ = FormatFault::none;
};

// A failed constant expression reports its cause only in a note. `diagnose_if` puts it first, at
// the caller's line.
#define TN_REFUSE(fault, message) \
  __attribute__((diagnose_if(check(text) == FormatFault::fault, message, "error")))

/// A format that suits arguments of types `Values`.
template <typename... Values>
struct Format {
  static constexpr FormatArgument arguments[] = {format_argument<Values>..., FormatArgument::none};

  static constexpr FormatFault check(const char* text) {
    FormatUse unused[sizeof...(Values) + 1];
    return FormatParser{text, arguments, unused}.parse();
  }

  // clang-format off
  consteval Format(const char* text)
      __attribute__((diagnose_if(!__builtin_constant_p(*text),
          "give printf a string literal as its format, or use print", "error")))
      TN_REFUSE(too_few,
          "give printf an argument for each conversion, and write %% for a percent sign")
      TN_REFUSE(too_many, "give printf's format a conversion for each argument")
      TN_REFUSE(unknown_conversion,
          "end each printf conversion in one of d i o u x X c f F e E g G a A s p")
      TN_REFUSE(writes, "remove %n: printf on a device cannot count what it prints")
      TN_REFUSE(not_integer,
          "give printf an integer for each of %d %i %o %u %x %X %c, or use print")
      TN_REFUSE(not_floating,
          "give printf a floating-point number for each of %f %e %g %a, or use print")
      TN_REFUSE(not_string, "give printf a string for each %s, or use print")
      TN_REFUSE(not_pointer, "give printf a pointer for each %p")
      TN_REFUSE(star_not_integer, "give printf an integer for each * width or precision")
      : text(text), length(__builtin_strlen(text)) {
    FormatParser{text, arguments, uses}.parse();
  }
  // clang-format on

  const char* text;
  u32 length;
  FormatUse uses[sizeof...(Values) + 1];
};

#undef TN_REFUSE

}  // namespace tenon::detail
