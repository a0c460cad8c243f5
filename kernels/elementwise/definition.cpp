#include "kernels/elementwise/definition.hpp"

#include <algorithm>

#include "core/support/names.hpp"
#include "kernels/registry/dtypes.hpp"

namespace tenon::kernels::elementwise_map {
namespace {

/// What the rule does not take, or NULL.
const char* objection(Types types, tn_dtype dtype) {
  const Category category = category_of(dtype);
  const bool wants_bits = types == Types::bits || types == Types::integers;
  const bool wants_numbers = types == Types::numbers || types == Types::integers;
  if (wants_numbers && category == Category::boolean) return "a number";
  if (wants_bits && category == Category::floating) return "an integer";
  if (types == Types::floats && category != Category::floating) return "a float";
  return nullptr;
}

const char* describe_result(Types types) {
  switch (types) {
    case Types::to_float:
      return "The inputs' type if that is a float, or else f32";
    case Types::comparison:
    case Types::logic:
      return "bool";
    default:
      return "The inputs' type";
  }
}

const char* describe_input(Types types) {
  switch (types) {
    case Types::numbers:
      return "Integers or floats";
    case Types::bits:
      return "Bools or integers";
    case Types::integers:
      return "Integers";
    case Types::floats:
      return "Floats";
    default:
      return "Any type";
  }
}

}  // namespace

Mapping apply_types(Types types, std::span<const Layout> inputs, std::string expression) {
  const Extents extents = broadcast_all(inputs);
  tn_dtype work = types == Types::logic ? TN_DTYPE_BOOL : promote(inputs);
  if (const char* const wanted = objection(types, work)) {
    const auto culprit = std::ranges::find(inputs, work, &Layout::dtype);
    fail(TN_ERROR_INVALID_ARGUMENT, "'{}' must be {}, and is {}",
         (culprit == inputs.end() ? inputs.front() : *culprit).name, wanted, dtype_name(work));
  }
  if (types == Types::to_float && category_of(work) != Category::floating) work = TN_DTYPE_F32;
  return {{types == Types::comparison ? TN_DTYPE_BOOL : work, extents},
          {std::move(expression), work}};
}

Operation mapped(Operation operation, const std::function<Mapping(const Request&)>& rule) {
  operation.works_in_place = true;
  operation.infer = [rule](const Request& request) { return std::vector{rule(request).out}; };
  operation.prepare = [rule](const Request& request, const CertifiedDevice& device) {
    const Layout& out = request.outputs[0];
    return Prepared{.arithmetic = static_cast<double>(out.count()),
                    .run = prepare_map(device, rule(request).formula, request.inputs, out)};
  };
  return operation;
}

Operation define(const Definition& definition) {
  Operation operation{.name = definition.name,
                      .summary = definition.summary,
                      .details = definition.details,
                      .inputs = {{"input", describe_input(definition.types)}},
                      .outputs = {{"out", describe_result(definition.types)}},
                      .attributes = definition.attributes};
  if (definition.inputs == 2) operation.inputs.push_back({"other", "Broadcasts with `input`"});
  return mapped(std::move(operation), [definition](const Request& request) {
    Mapping mapping = apply_types(definition.types, request.inputs, definition.expression);
    mapping.formula.keeps_precision = definition.keeps_precision;
    auto* scalar = mapping.formula.scalars.data();
    for (const Operation::Attribute& attribute : definition.attributes) {
      if (attribute.kind != TN_ATTRIBUTE_REAL) continue;
      *scalar++ = to_scalar(request, attribute.name, mapping.formula.work);
    }
    return mapping;
  });
}

}  // namespace tenon::kernels::elementwise_map

std::vector<tenon::kernels::Operation> tenon::kernels::elementwise_operations() {
  using namespace elementwise_map;
  std::vector<Operation> all;
  for (const auto list :
       {arithmetic, comparisons, math_functions, activations, conversions_and_generators}) {
    std::ranges::move(list(), std::back_inserter(all));
  }
  return all;
}
