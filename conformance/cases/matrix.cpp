// A case for each matrix atom that the target lists, made from its table data alone.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

#include "conformance/cases/case.hpp"
#include "core/support/names.hpp"
#include "core/support/narrow_float.hpp"

namespace tenon::conformance {
namespace {

constexpr u32 span_bytes = 128;
constexpr const char* major_names[] = {"K", "MN"};

bool is_pipelined(const tn_atom& atom) {
  return atom.asynchronous != 0 && atom.a_place == TN_OPERAND_SHARED &&
         atom.b_place == TN_OPERAND_SHARED;
}

std::vector<u32> numbers_in(std::string_view text) {
  std::vector<u32> numbers;
  for (const std::string_view part : split(text, ',')) {
    const size_t digits = std::min(part.find_first_of("0123456789"), part.size());
    numbers.push_back(std::strtoul(std::string{part.substr(digits)}.c_str(), nullptr, 10));
  }
  return numbers;
}

/// What the atom's `c_layout` gives for each value of each thread.
std::vector<u32> declared_places(Trial& trial, const tn_atom& atom) {
  const auto halves = split(atom.c_layout, ':');
  const std::vector<u32> shape = numbers_in(halves.front());
  const std::vector<u32> strides = numbers_in(halves.back());
  trial.require(
      halves.size() == 2 && shape.size() == strides.size() &&
          std::reduce(shape.begin(), shape.end(), 1U, std::multiplies{}) == atom.m * atom.n,
      "c_layout is {}, expected SHAPE:STRIDE with m * n elements", atom.c_layout);
  const u32 values = atom.m * atom.n / atom.threads;
  std::vector<u32> places(atom.m * atom.n);
  for (u32 index = 0; index < places.size(); ++index) {
    u32 rest = index / values + index % values * atom.threads;
    for (size_t mode = 0; mode < shape.size(); rest /= shape[mode++]) {
      places[index] += rest % shape[mode] * strides[mode];
    }
  }
  return places;
}

/// Small integers, so that the sums are exact in f32 in any order, and in nothing narrower.
struct Operand {
  Operand(Trial& trial, tn_dtype dtype, size_t count) {
    const size_t bytes = dtype_bytes(dtype);
    std::vector<u8> codes;
    for (size_t index = 0; index < count; ++index) {
      const u32 code = encode_narrow_float(dtype, static_cast<f64>(trial.random_below(96)) - 32,
                                           Overflow::saturate);
      values.push_back(static_cast<f32>(decode_narrow_float(dtype, code)));
      for (size_t byte = 0; byte < bytes; ++byte) codes.push_back(code >> (8 * byte));
    }
    buffer = trial.input(codes).as<std::byte>();
  }

  std::vector<f32> values;
  Buffer<> buffer;
};

void check_places(Trial& trial, const tn_atom& atom, const std::vector<u32>& places) {
  std::vector<u32> sorted = places;
  std::ranges::sort(sorted);
  for (u32 place = 0; place < sorted.size(); ++place) {
    trial.require(sorted[place] == place, "position() does not give each element of C once");
  }
  if (atom.c_layout == nullptr) return;
  trial.expect(places, "against c_layout, value", declared_places(trial, atom));
}

void check_atom(Trial& trial, const tn_atom& atom, const std::string& kernel) {
  trial.require(atom.c_type == TN_DTYPE_F32 && dtype_bytes(atom.a_type) <= 2,
                "the suite can check only atoms that sum narrow floats in f32");
  const u32 depth = span_bytes / dtype_bytes(atom.a_type);
  const u32 elements = atom.m * atom.n;
  const Operand a{trial, atom.a_type, 2 * atom.m * depth};
  const Operand b{trial, atom.b_type, atom.n * depth};
  const auto facts = trial.output<u32>(4);
  const auto places_buffer = trial.output<u32>(elements);
  const auto stored = trial.output<u16>(elements);
  const auto run = [&](i32 a_major, i32 b_major) {
    const auto c = trial.output<f32>(2 * elements);
    const LaunchShape shape{.block = (is_pipelined(atom) ? 3 : 2) * atom.threads,
                            .shared_bytes = trial.info.max_shared_bytes};
    trial.launch(kernel, shape, a.buffer, b.buffer, c, a_major, b_major, facts, places_buffer,
                 stored);
    return c;
  };
  const std::array results{run(0, 0), run(0, 1), run(1, 0), run(1, 1)};

  trial.expect(facts, "of m, n, k and threads, number", {atom.m, atom.n, atom.k, atom.threads});
  const std::vector<u32> places = trial.stream.download(places_buffer);
  check_places(trial, atom, places);

  const auto row_of = [&](size_t i) {
    return i / elements * atom.m + places[i % elements] % atom.m;
  };
  const auto column_of = [&](size_t i) { return places[i % elements] / atom.m; };
  const auto label = [&](size_t i) { return format("C({}, {})", row_of(i), column_of(i)); };
  std::vector<f32> expected(2 * elements);
  for (size_t i = 0; i < expected.size(); ++i) {
    const f32* const row = &a.values[row_of(i) * depth];
    expected[i] = std::inner_product(row, row + depth, &b.values[column_of(i) * depth], 0.0F);
  }
  for (size_t majors = 0; majors < results.size(); ++majors) {
    trial.circumstances =
        format("with A {}-major and B {}-major", major_names[majors / 2], major_names[majors % 2]);
    trial.expect(results[majors], label, expected);
  }

  if (!is_pipelined(atom)) return;
  trial.circumstances = "from store()";
  std::vector<u16> numbers(elements);
  for (u32 i = 0; i < elements; ++i) numbers[row_of(i) * atom.n + column_of(i)] = i;
  trial.expect(stored, "element", numbers);
}

TN_CASES() {
  for (const tn_atom* atom : suite.atoms(TN_ATOM_MATRIX)) {
    const std::string kernel = format("multiply<{}, {}>", atom->type, is_pipelined(*atom));
    suite.add({.name = format("matrix.{}", atom->name),
               .rule = "matrix-atom",
               .needs = TN_CAN(MATRIX),
               .source = "matrix.cpp",
               .kernels = {kernel}},
              [atom, kernel](Trial& trial) { check_atom(trial, *atom, kernel); });
  }
}

}  // namespace
}  // namespace tenon::conformance
