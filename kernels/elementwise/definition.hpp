/// \file
/// An elementwise operation in a few words: its inputs, a rule for types, and a formula.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/elementwise/map.hpp"

namespace tenon::kernels::elementwise_map {

/// What the inputs' common type may be, and what follows from it.
enum class Types {
  any,         ///< The result has that type.
  numbers,     ///< The same, without bool.
  bits,        ///< The same, without floats.
  integers,    ///< The same, with neither.
  floats,      ///< The same, for floats alone.
  to_float,    ///< Bools and integers become f32.
  comparison,  ///< The result is bool.
  logic,       ///< Each input becomes bool.
};

struct Definition {
  const char* name;
  const char* summary;
  int inputs;  ///< `input`, or that and `other`.
  Types types;
  const char* expression;  ///< See `Formula`.
  /// The real ones are the formula's `a` and `b`.
  std::vector<Operation::Attribute> attributes = {};
  const char* details = "";
  bool keeps_precision = false;  ///< See `Formula`.
};

Operation define(const Definition& definition);

/// An output's type and shape, and how to compute it.
struct Mapping {
  TensorType out;
  Formula formula;
};

/// `operation`, with a shape rule and a kernel that follow from `rule`.
Operation mapped(Operation operation, const std::function<Mapping(const Request&)>& rule);

/// The rule of a `Definition`, on `inputs`.
Mapping apply_types(Types types, std::span<const Layout> inputs, std::string expression);

// In the order of the reference page.
std::vector<Operation> arithmetic();
std::vector<Operation> comparisons();
std::vector<Operation> math_functions();
std::vector<Operation> activations();
std::vector<Operation> conversions_and_generators();

}  // namespace tenon::kernels::elementwise_map
