/// \file
/// Computations that the suite compiles twice: for the device, and for the host, whose result is
/// the expected one.
#pragma once

#include <cstdint>
#include <type_traits>

namespace tenon::conformance {

/// One step of a sequence that has no closed form, so that no compiler shortens a loop over it.
constexpr std::uint32_t scramble(std::uint32_t state) {
  return (state ^ (state >> 15)) * 0x2C1B3C6DU + 1;
}

constexpr std::uint32_t churn(std::uint32_t state, std::uint32_t rounds) {
  for (std::uint32_t round = 0; round < rounds; ++round) state = scramble(state);
  return state;
}

inline constexpr std::uint16_t primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31};

/// Branches, leaves loops early, and indexes a constant table and a private array, all by `seed`.
constexpr std::uint32_t wander(std::uint32_t seed) {
  std::uint32_t memory[13] = {};
  std::uint32_t state = seed;
  for (std::uint32_t step = 0; step < seed % 41; ++step) {
    state = scramble(state);
    switch (state % 5) {
      case 0:
        continue;
      case 1:
        memory[state % 13] += primes[(state >> 8) % 11];
        break;
      case 2:
        while (state % 4 != 0) state = state / 2;
        break;
      default:
        state += memory[(state >> 4) % 13];
    }
    if (state % 97 == 0) return state;
  }
  return state + memory[seed % 13];
}

inline constexpr int integer_operation_count = 12;

/// Writes each operation's result. Wrapping is done unsigned, where it is defined.
template <typename T>
constexpr void integer_operations(T a, T b, T* results) {
  using Wrapping = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  const Wrapping left = static_cast<std::make_unsigned_t<T>>(a);
  const Wrapping right = static_cast<std::make_unsigned_t<T>>(b);
  const auto shift = static_cast<int>(right % (8 * sizeof(T)));
  const T divisor = b == 0 || b == static_cast<T>(-1) ? T{3} : b;
  results[0] = static_cast<T>(left + right);
  results[1] = static_cast<T>(left - right);
  results[2] = static_cast<T>(left * right);
  results[3] = static_cast<T>(a / divisor);
  results[4] = static_cast<T>(a % divisor);
  results[5] = static_cast<T>(a / 7);
  results[6] = static_cast<T>(left << shift);
  results[7] = static_cast<T>(a >> shift);
  results[8] = static_cast<T>((left & ~right) ^ (right | 5));
  results[9] = a < b ? a : b;
  results[10] = static_cast<T>(__builtin_popcountll(left));
  results[11] = static_cast<T>(__builtin_clzll(left | 1));
}

inline constexpr int float_operation_count = 8;

/// No result is a product plus a sum, which a compiler might fuse.
template <typename T>
constexpr void float_operations(T a, T b, std::int32_t whole, T* results) {
  results[0] = a + b;
  results[1] = a - b;
  results[2] = a * b;
  results[3] = -a;
  results[4] = static_cast<T>((a < b ? 1 : 0) + (a == b ? 2 : 0) + (a >= b ? 0 : 4));
  results[5] = static_cast<T>(whole);
  results[6] = static_cast<T>(a > -1e9F && a < 1e9F ? static_cast<std::int32_t>(a) : 0);
  results[7] = a / b;
}

}  // namespace tenon::conformance
