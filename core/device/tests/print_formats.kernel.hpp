/// \file
/// Formats that the device's printf and the host's snprintf must agree on.
#pragma once

// clang-format off
#define FOR_EACH_FORMAT(X) \
  X("") \
  X("plain, 100%%") \
  X("%d %i %u %o %x %X", -42, 7, 3000000000U, 8, 0xbeef, 0xbeef) \
  X("[%5d] [%-5d] [%05d] [%+d] [% d] [%.3d] [%#x] [%#o] [%.0d]", 1, 2, -3, 4, 5, 6, 255, 8, 0) \
  X("%lx %d %llu %ld", 0xdeadbeefdeadbeefUL, -1, ~0ULL, -9223372036854775807L - 1) \
  X("%hhd %hhu %hd %hx %zu %td", 300, -1, 70000, -1, sizeof(int), -5L) \
  X("%x %u %d %d %c%c", static_cast<signed char>(-2), static_cast<short>(-2), true, 'a', 'b', 99) \
  X("%f %F %e %E %g %G", 1.5, 2.25F, 12345.678, 1e-300, 0.0001, 1e-10) \
  X("%a %A %.1a %lf", 0.1, -2.5F, 1.999, 5e-324) \
  X("[%10.3f] [%-10.1e] [%+08.2f] [%#.0f] [%#g] [%.20f]", 3.14159, 2.5, -0.0, 2.0, 1.0, 0.1F) \
  X("%f %F %g %e", __builtin_inf(), -__builtin_inf(), __builtin_nan(""), 1.7976931348623157e308) \
  X("%.0f", 1e300) \
  X("[%s] [%8s] [%-8s] [%.2s] [%.0s] [%s] [%3c]", "one", "four", "fives", "cut", "gone", "", 'x') \
  X("[%*d] [%-*d] [%*d] [%.*f] [%*.*s] [%.*s]", 4, 1, 4, 2, -4, 3, 2, 1.005, 6, 3, "abcdef", -1, "all") \
  X("%s %d%%%s", "h\xc3\xa9llo", 5, "%d") \
  X("%p %p", reinterpret_cast<void*>(0x1234abcd5678), static_cast<void*>(nullptr))
// clang-format on
