/// \file
/// Assembly text that is put together at compile time, for `asm((text))`.
#pragma once

#include <stddef.h>

namespace tenon::nvidia {

class InstructionText {
 public:
  constexpr InstructionText& operator<<(const char* text) {
    while (*text != '\0') characters_[size_++] = *text++;
    return *this;
  }

  constexpr InstructionText& operator<<(int number) {
    if (number >= 10) *this << number / 10;
    characters_[size_++] = static_cast<char>('0' + number % 10);
    return *this;
  }

  constexpr const char* data() const { return characters_; }
  constexpr size_t size() const { return size_; }

 private:
  char characters_[1024] = {};
  size_t size_ = 0;
};

}  // namespace tenon::nvidia
