#include "kernels/elementwise/definition.hpp"
#include "kernels/registry/dtypes.hpp"

namespace tenon::kernels::elementwise_map {
namespace {

Mapping quotient(const Request& request) {
  if (!request.has("rounding_mode")) return apply_types(Types::to_float, request.inputs, "x0 / x1");
  const bool floors = request.choice("rounding_mode", {"trunc", "floor"}) == 1;
  return apply_types(Types::numbers, request.inputs,
                     floors ? "floored_quotient(x0, x1)" : "truncated_quotient(x0, x1)");
}

Operation divide() {
  return mapped(
      {.name = "div",
       .summary = "The quotient `input / other`.",
       .details = "Without a rounding mode, bools and integers become f32. With one, dividing an "
                  "integer by zero fails the next synchronisation. A 0-d input keeps its "
                  "precision, as in `mul`.",
       .inputs = {{"input", "Any type"}, {"other", "Broadcasts with `input`"}},
       .outputs = {{"out", "The inputs' type"}},
       .attributes = {{"rounding_mode", TN_ATTRIBUTE_TEXT, "`trunc` or `floor`", none}}},
      [](const Request& request) {
        Mapping mapping = quotient(request);
        mapping.formula.keeps_precision = true;
        return mapping;
      });
}

Operation clamp() {
  return mapped({.name = "clamp",
                 .summary = "`input`, or the nearer bound where it lies outside them.",
                 .details = "NaN stays NaN. Where `min` is above `max`, the result is `max`.",
                 .inputs = {{"input", "Integers or floats"}},
                 .outputs = {{"out", "The input's type, or f32 for integers with a real bound"}},
                 .attributes = {{"min", TN_ATTRIBUTE_REAL, "The lower bound", none},
                                {"max", TN_ATTRIBUTE_REAL, "The upper bound", none}}},
                [](const Request& request) {
                  if (!request.has("min") && !request.has("max")) {
                    fail(TN_ERROR_INVALID_ARGUMENT, "give 'min', 'max' or both");
                  }
                  const auto is_real = [&](const char* name) {
                    return request.attribute(name).kind == TN_ATTRIBUTE_REAL;
                  };
                  const std::string raised = request.has("min") ? "larger(x0, a)" : "x0";
                  Mapping mapping = apply_types(
                      is_real("min") || is_real("max") ? Types::to_float : Types::numbers,
                      request.inputs,
                      request.has("max") ? format("smaller({}, b)", raised) : raised);
                  Formula& formula = mapping.formula;
                  for (const auto& [index, name] : {std::pair{0, "min"}, std::pair{1, "max"}}) {
                    if (request.has(name))
                      formula.scalars[index] = to_held_scalar(request, name, formula.work);
                  }
                  return mapping;
                });
}

}  // namespace

std::vector<Operation> arithmetic() {
  using enum Types;
  const Operation::Attribute alpha{"alpha", TN_ATTRIBUTE_REAL,
                                   "What `other` is multiplied by; whole unless `out` is a float",
                                   1};
  const char* const by_zero = "Dividing an integer by zero fails the next synchronisation.";
  return {
      define({.name = "add",
              .summary = "The sum `input + alpha * other`.",
              .inputs = 2,
              .types = any,
              .expression = "sum(x0, product(x1, a))",
              .attributes = {alpha},
              .details = "Bools are or-ed. A 0-d input keeps its precision, as in `mul`.",
              .keeps_precision = true}),
      define({.name = "sub",
              .summary = "The difference `input - alpha * other`.",
              .inputs = 2,
              .types = numbers,
              .expression = "x0 - x1 * a",
              .attributes = {alpha},
              .details = "A 0-d input keeps its precision, as in `mul`.",
              .keeps_precision = true}),
      define({.name = "mul",
              .summary = "The product `input * other`.",
              .inputs = 2,
              .types = any,
              .expression = "product(x0, x1)",
              .details = "f16 and bf16 are computed in f32. A 0-d input becomes f32 directly, and "
                         "is not rounded to the result's type first.",
              .keeps_precision = true}),
      divide(),
      define({"remainder",
              "The remainder with the sign of `other`, as in Python.",
              2,
              numbers,
              "floored_remainder(x0, x1)",
              {},
              by_zero}),
      define({"fmod",
              "The remainder with the sign of `input`, as in C.",
              2,
              numbers,
              "fmod(x0, x1)",
              {},
              by_zero}),
      define({"pow",
              "`input` to the power `other`.",
              2,
              numbers,
              "power(x0, x1)",
              {},
              "A negative power of an integer is the whole part of the true one."}),
      define(
          {"maximum", "The larger of each pair, or NaN if either is.", 2, any, "larger(x0, x1)"}),
      define(
          {"minimum", "The smaller of each pair, or NaN if either is.", 2, any, "smaller(x0, x1)"}),
      clamp(),
      define({"neg", "The negative.", 1, numbers, "-x0"}),
      define({"abs", "The magnitude.", 1, numbers, "abs(x0)"}),
      define({"sign", "-1, 0 or 1; 0 for NaN.", 1, numbers,
              "cast<T>(x0 > T(0)) - cast<T>(x0 < T(0))"}),
      define({"floor", "Rounds down.", 1, numbers, "whole(x0, [](auto x) { return floor(x); })"}),
      define({"ceil", "Rounds up.", 1, numbers, "whole(x0, [](auto x) { return ceil(x); })"}),
      define({"trunc", "Rounds towards zero.", 1, numbers,
              "whole(x0, [](auto x) { return trunc(x); })"}),
      define({"round", "Rounds to the nearest whole number, with ties to even.", 1, numbers,
              "whole(x0, [](auto x) { return rint(x); })"}),
  };
}

}  // namespace tenon::kernels::elementwise_map
