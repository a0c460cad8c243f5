/// \file
/// One item of a print record.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/device/tenon/device/print_record.hpp"

namespace tenon::runtime {

/// It points into the record. Asking for it as what it is not throws.
class PrintValue {
 public:
  /// Takes the item at the front of `rest`. Throws if it is malformed.
  static PrintValue take(std::span<const std::uint32_t>& rest);

  /// As `print` shows it.
  std::string plain() const;

  std::string_view string() const;
  double floating() const;
  /// An integer's low 64 bits, extended by its own signedness.
  std::uint64_t low_bits() const;
  /// How many bytes wide an integer is, after C's promotion.
  std::size_t integer_bytes() const { return words_.size_bytes(); }

  struct Digits {
    bool negative;
    std::string magnitude;
  };
  /// An integer of any width, in base 8, 10 or 16.
  Digits digits(std::uint32_t base, bool as_signed) const;

 private:
  print_record::Item type_{};
  std::uint32_t length_ = 0;
  std::span<const std::uint32_t> words_;
};

/// Throws unless `well_formed`.
void require_sound_record(bool well_formed);

}  // namespace tenon::runtime
