#include <limits>

#include <tenon/device.hpp>

#include "both_ways.kernel.hpp"

using namespace tenon;

static_assert(dtype_of<const bf16> == DType::bf16 && dtype_of<long long> == DType::i64);
static_assert(dtype_of<bool> == DType::boolean && dtype_of<f32*> == DType::opaque);
static_assert(std::is_same_v<TypeOf<DType::f8_e3m4>, f8_e3m4> && name_of(DType::u8)[1] == '8');
#define CHECK_DTYPE(enumerator, name, ...)                      \
  static_assert(dtype_of<TypeOf<DType::name>> == DType::name && \
                sizeof(TypeOf<DType::name>) == size_of(DType::name));
TN_DTYPES(CHECK_DTYPE)

// Mixed arithmetic has the types that C++23 gives it, and works at compile time.
static_assert(std::is_same_v<decltype(f16{} * 2), f16>);
static_assert(std::is_same_v<decltype(2 * bf16{}), bf16>);
static_assert(std::is_same_v<decltype(f16{} * 2.0F), f32>);
static_assert(std::is_same_v<decltype(2.0 * bf16{}), f64>);
static_assert(std::is_same_v<decltype(f16{} + bf16{}), f32>);
static_assert(f16(1.5F).bits() == 0x3E00 && (bf16(3) += 0.5F) == 3.5 && i32(f8_e5m2(-2.5F)) == -2);
static_assert(f16(2048) != 2049 && !f16{} && f16(bf16(1e10F)) > 65504);

template <typename From, typename To>
TN_KERNEL void convert(To* out, const From* in) {
  BothWays<To> step{out};
  step([](auto x) { return cast<To>(x); }, in);
  step([](auto x) { return saturate_cast<To>(x); }, in);
}

// What a target without conversion instructions runs, on any target.
template <typename T>
TN_KERNEL void convert_in_software(u32* out, const f32* values, const u32* codes) {
  constexpr DType type = dtype_of<T>;
  BothWays<u32> step{out};
  step([](auto x) { return detail::encode_in_software<type, false>(x); }, values);
  step([](auto x) { return detail::encode_in_software<type, true>(x); }, values);
  step([](auto x) { return detail::bits_of(detail::decode_in_software<type>(x)); }, codes);
}

template <typename T>
TN_KERNEL void arithmetic(T* out, const T* a, const T* b, const T* c) {
  BothWays<T> step{out};
  step([](auto x, auto y) { return x + y; }, a, b);
  step([](auto x, auto y) { return x - y; }, a, b);
  step([](auto x, auto y) { return x * y; }, a, b);
  step([](auto x, auto y) { return x / y; }, a, b);
  step([](auto x) { return -x; }, a);
  step([](auto x) { return abs(x); }, a);
  step([](auto x, auto y) { return select(x < y, 1, 0) + select(x == y, 2, 0); }, a, b);
  step([](auto x, auto y, auto z) { return fma(x, y, z); }, a, b, c);
}

template <typename... T>
TN_KERNEL void limits(f32* out) {
  const auto append = [&]<typename Limits>(Limits) {
    const f32 row[] = {Limits::max(),         Limits::lowest(),     Limits::min(),
                       Limits::denorm_min(),  Limits::epsilon(),    Limits::round_error(),
                       Limits::quiet_NaN(),   Limits::digits,       Limits::min_exponent,
                       Limits::max_exponent,  Limits::has_infinity, Limits::min_exponent10,
                       Limits::max_exponent10};
    for (const f32 value : row) *out++ = value;
  };
  (append(std::numeric_limits<T>{}), ...);
}
