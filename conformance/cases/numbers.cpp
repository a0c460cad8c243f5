/// \file
/// Cases on arithmetic.
#include <algorithm>
#include <cmath>
#include <limits>

#include "conformance/cases/case.hpp"
#include "conformance/cases/device/programs.hpp"
#include "core/support/names.hpp"

namespace tenon::conformance {
namespace {

constexpr LaunchShape thread_per_operand{.grid = 8, .block = 125};
constexpr size_t operand_count = 1000;

/// Overwrites the first operands with every pair of `edges`.
template <typename T>
void pair_up(std::initializer_list<T> edges, std::vector<T>& a, std::vector<T>& b) {
  for (size_t index = 0; index < edges.size() * edges.size(); ++index) {
    a[index] = edges.begin()[index / edges.size()];
    b[index] = edges.begin()[index % edges.size()];
  }
}

template <typename T>
void integers_are_exact(Trial& trial, const std::string& kernel) {
  static constexpr const char* operations[] = {
      "a + b",  "a - b",  "a * b",         "a / b",     "a % b",       "a / 7",
      "a << b", "a >> b", "bitwise logic", "min(a, b)", "popcount(a)", "countl_zero(a)"};
  constexpr size_t width = integer_operation_count;
  auto a = trial.random<T>(operand_count);
  auto b = trial.random<T>(operand_count);
  for (T& value : b) value = static_cast<T>(value >> trial.random_below(8 * sizeof(T)));
  using Range = std::numeric_limits<T>;
  pair_up<T>({0, 1, 2, static_cast<T>(-2), Range::min(), Range::max()}, a, b);
  std::vector<T> expected(operand_count * width);
  for (size_t index = 0; index < operand_count; ++index) {
    integer_operations(a[index], b[index], &expected[index * width]);
  }
  const auto results = trial.output<T>(expected.size());
  trial.launch(kernel, thread_per_operand, trial.input(a), trial.input(b), results);
  trial.expect(
      results,
      [&](size_t index) {
        return format("{} for a = {}, b = {}", operations[index % width], +a[index / width],
                      +b[index / width]);
      },
      expected);
}

template <typename T>
void floats_follow_ieee(Trial& trial, const std::string& kernel) {
  static constexpr const char* operations[] = {"a + b",        "a - b",     "a * b",
                                               "-a",           "comparing", "converting an i32",
                                               "truncating a", "a / b",     "sqrt(a)"};
  constexpr size_t width = float_operation_count + 1;
  using Range = std::numeric_limits<T>;
  const auto random_normals = [&] {
    std::vector<T> values(operand_count);
    for (T& value : values) {
      const int exponent = static_cast<int>(trial.random_below(40)) - 15;
      value = static_cast<T>(std::ldexp(trial.random_fraction() - 0.4, exponent));
    }
    return values;
  };
  auto a = random_normals();
  auto b = random_normals();
  pair_up<T>({0.0, -0.0, 1.0, -2.5, Range::infinity(), -Range::infinity(), Range::quiet_NaN()}, a,
             b);
  const auto whole = trial.random<i32>(operand_count);
  const auto results = trial.output<T>(operand_count * width);
  trial.launch(kernel, thread_per_operand, trial.input(a), trial.input(b), trial.input(whole),
               results);

  const auto actual = trial.stream.download(results);
  std::vector<T> expected(actual.size());
  for (size_t index = 0; index < operand_count; ++index) {
    float_operations(a[index], b[index], whole[index], &expected[index * width]);
    expected[index * width + width - 1] = std::sqrt(a[index]);
  }
  for (size_t index = 0; index < expected.size(); ++index) {
    const bool may_be_off =
        sizeof(T) == 4 && index % width >= width - 2 && std::isnormal(expected[index]);
    const T ulp = may_be_off ? std::ldexp(Range::epsilon(), std::ilogb(expected[index])) : 0;
    if (may_be_off && std::abs(actual[index] - expected[index]) <= 3 * ulp)
      expected[index] = actual[index];
  }
  trial.expect(
      actual,
      [&](size_t index) {
        return format("{} for a = {}, b = {}", operations[index % width], a[index / width],
                      b[index / width]);
      },
      expected);
}

template <typename T>
void add_arithmetic(Suite& suite, Tier tier = Tier::gate, tn_capabilities needs = 0) {
  constexpr bool is_integer = std::is_integral_v<T>;
  const std::string_view type = dtype_name(dtype_of<T>);
  const std::string kernel = format("compute_{}<{}>", is_integer ? "integers" : "floats", type);
  suite.add({format("numbers.{}", type),
             is_integer ? "integer-arithmetic" : "float-arithmetic",
             tier,
             needs,
             "numbers.cpp",
             {kernel}},
            [kernel](Trial& trial) {
              if constexpr (is_integer) {
                integers_are_exact<T>(trial, kernel);
              } else {
                floats_follow_ieee<T>(trial, kernel);
              }
            });
}

/// The error may be `bound * max(floor, |exact|)`.
struct Approximation {
  const char* name;
  f64 (*exact)(f64);
  f64 (*argument)(f64 fraction);
  f64 bound, floor;
};

constexpr f64 (*any_angle)(f64) = [](f64 fraction) { return (2 * fraction - 1) * 3.14159; };
constexpr f64 (*any_positive)(f64) = [](f64 fraction) { return std::exp2(60 * fraction - 30); };

/// In the order of the kernel `approximate`.
constexpr Approximation approximations[] = {
    {"exp2", [](f64 x) { return std::exp2(x); }, [](f64 at) { return 200 * at - 100; }, 0x1p-21, 0},
    {"log2", [](f64 x) { return std::log2(x); }, any_positive, 0x1p-21, 1},
    {"sin", [](f64 x) { return std::sin(x); }, any_angle, 0x1p-20, 1},
    {"cos", [](f64 x) { return std::cos(x); }, any_angle, 0x1p-20, 1},
    {"tanh", [](f64 x) { return std::tanh(x); }, [](f64 at) { return 16 * at - 8; }, 0x1p-10, 0},
    {"rsqrt", [](f64 x) { return 1 / std::sqrt(x); }, any_positive, 0x1p-21, 0},
    {"reciprocal", [](f64 x) { return 1 / x; }, any_positive, 0x1p-21, 0}};

}  // namespace

TN_CASES() {
  add_arithmetic<i32>(suite);
  add_arithmetic<u32>(suite);
  add_arithmetic<i64>(suite);
  add_arithmetic<u64>(suite);
  add_arithmetic<i8>(suite, Tier::full);
  add_arithmetic<u8>(suite, Tier::full);
  add_arithmetic<i16>(suite, Tier::full);
  add_arithmetic<u16>(suite, Tier::full);
  add_arithmetic<f32>(suite);
  add_arithmetic<f64>(suite, Tier::gate, TN_CAN(F64));
}

TN_CASE(.name = "numbers.simd", .rule = "vectors", .source = "numbers.cpp",
        .kernels = {"multiply_vectors"}) {
  for (const i32 length : {1, 15, 64, 203}) {
    trial.circumstances = format("in rows of {}", length);
    // Small halves and wholes, whose sums are exact in any order.
    std::vector<f32> a(3 * length);
    std::vector<f32> b(a.size());
    std::vector<f32> expected_sums(3);
    for (size_t index = 0; index < a.size(); ++index) {
      a[index] = static_cast<f32>(trial.random_below(200)) - 100.5F;
      b[index] = static_cast<f32>(1 + trial.random_below(100));
      expected_sums[index / length] += a[index] * b[index];
    }
    const auto products = trial.output<f32>(a.size());
    const auto sums = trial.output<f32>(3);
    trial.launch("multiply_vectors", {.grid = 3}, trial.input(a), trial.input(b), products, sums,
                 length);
    trial.expect_each(products, "product", [&](size_t index) { return a[index] * b[index]; });
    trial.expect(sums, "the sum of row", expected_sums);
  }
}

TN_CASE(.name = "numbers.fast_math", .rule = "fast-math", .source = "numbers.cpp",
        .kernels = {"approximate"}) {
  std::vector<f32> x(operand_count * std::size(approximations));
  for (size_t index = 0; index < x.size(); ++index) {
    x[index] =
        static_cast<f32>(approximations[index / operand_count].argument(trial.random_fraction()));
  }
  const auto results = trial.output<f32>(x.size());
  trial.launch("approximate", thread_per_operand, trial.input(x), results);
  const auto y = trial.stream.download(results);
  for (size_t index = 0; index < x.size(); ++index) {
    const Approximation& function = approximations[index / operand_count];
    const f64 exact = function.exact(x[index]);
    const f64 allowed = function.bound * std::max(function.floor, std::abs(exact));
    trial.require(std::abs(y[index] - exact) <= allowed,
                  "fast::{}({}) gave {}, expected {:.9g} within {:.2g}", function.name, x[index],
                  y[index], exact, allowed);
  }
}

}  // namespace tenon::conformance
