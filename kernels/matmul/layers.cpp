// A network's layers: products with a bias and an activation, on plain, quantized, scaled or
// grouped weights.
#include "core/support/names.hpp"
#include "kernels/matmul/operations.hpp"
#include "kernels/matmul/product.hpp"
#include "kernels/matmul/routing.hpp"
#include "kernels/matmul/solve.hpp"
#include "kernels/registry/dtypes.hpp"

namespace tenon::kernels::matmul {
namespace {

const Operation::Attribute activation_attribute{
    "activation", TN_ATTRIBUTE_TEXT,
    "`none`, `relu`, `gelu`, `gelu_tanh`, `silu`, `sigmoid`, `tanh`, `swiglu` or `geglu`", "none"};
const Operation::Operand bias_operand{"bias", "(n,), or any shape that broadcasts to (..., n)",
                                      TN_ARITY_OPTIONAL};
const Operation::Operand residual_operand{"residual", "Any shape that broadcasts to `out`",
                                          TN_ARITY_OPTIONAL};

class Activation {
 public:
  explicit Activation(const Request& request)
      : choice_{request.choice("activation", {"none", "relu", "gelu", "gelu_tanh", "silu",
                                              "sigmoid", "tanh", "swiglu", "geglu"})} {}

  /// The shape of its result, for sums of that shape.
  Extents extents(Extents sums, const Layout& weight) const {
    if (!is_gated()) return sums;
    if (weight.rank() < 2 || sums.back() % 2 != 0) {
      fail(TN_ERROR_INVALID_ARGUMENT,
           "'{}' has shape {}, and a gated 'activation' needs an even count of outputs",
           weight.name, to_text(weight.extents));
    }
    sums.back() /= 2;
    return sums;
  }

  /// Makes the product's fusion the activation of its sums plus `bias`, which may be absent.
  void fuse(Product& product, const View& bias) const {
    constexpr const char* functions[] = {"",
                                         "relu",
                                         "gelu<Result>",
                                         "gelu_tanh<Result>",
                                         "silu<Result>",
                                         "sigmoid<Result>",
                                         "tanh",
                                         "silu<Result>",
                                         "gelu<Result>"};
    const auto biased = [&](const char* name, int half) -> std::string {
      if (bias.absent()) return "sum";
      const bool halves = is_gated() && bias.rank() > 0 && bias.extents.back() > 1;
      product.terms.push_back({name, halves ? bias.half(half) : bias});
      return format("(sum + {})", name);
    };
    const auto activated = [&](const std::string& sum) {
      return choice_ == 0 ? sum : format("{}({})", functions[choice_], sum);
    };
    const std::string sum = biased("sum_bias", 1);
    if (is_gated()) {
      product.fusion = {.expression = sum + " * gate",
                        .gated = true,
                        .gate_expression = activated(biased("gate_bias", 0))};
    } else {
      product.fusion = {.expression = activated(sum)};
    }
  }

 private:
  bool is_gated() const { return choice_ >= 7; }

  int choice_;
};

void add_term(Product& product, const char* name, const View& view) {
  if (view.absent()) return;
  product.terms.push_back({name, view});
  product.fusion.expression += format(" + {}", name);
}

/// The bias and the residual are the inputs from `bias` on. The weight has `k` inputs.
std::vector<TensorType> infer_layer(const Request& request, std::size_t bias, i64 k) {
  const Layout& input = request.inputs[0];
  const Layout& weight = request.inputs[1];
  if (input.rank() == 0 || input.extents.back() != k) {
    fail(TN_ERROR_INVALID_ARGUMENT,
         "'{}' of shape {} does not match '{}' of shape {}: it must end in {}", input.name,
         to_text(input.extents), weight.name, to_text(weight.extents), k);
  }
  Extents sums{input.extents.begin(), input.extents.end() - 1};
  if (weight.rank() == 2) sums.push_back(weight.extents[0]);
  const Extents extents = Activation{request}.extents(sums, weight);
  for (const std::size_t term : {bias, bias + 1}) {
    require_type_of(input, request.inputs[term]);
    require_broadcast(request.inputs[term], term == bias ? sums : extents);
  }
  return {{input.dtype, extents}};
}

Product layer_of(const Request& request, std::size_t bias) {
  Product product{View::input(request, 0), View::input(request, 1).transposed(),
                  View::output(request)};
  Activation{request}.fuse(product, View::input(request, bias));
  add_term(product, "residual", View::input(request, bias + 1));
  return product;
}

std::vector<TensorType> infer_linear(const Request& request) {
  const Layout& weight = request.inputs[1];
  require_float(request.inputs[0]);
  require_type_of(request.inputs[0], weight);
  if (weight.rank() != 1) require_rank(weight, 2, "(n, k) or (k,)");
  return infer_layer(request, 2, weight.extents.back());
}

std::vector<TensorType> infer_quantized(const Request& request) {
  const Layout& input = request.inputs[0];
  const Layout& weight = request.inputs[1];
  const Layout& scales = request.inputs[2];
  const Layout& zero_points = request.inputs[3];
  const i64 bits = request.integer("bits");
  if (bits != 4 && bits != 8)
    fail(TN_ERROR_INVALID_ARGUMENT, "'bits' is {}, and must be 4 or 8", bits);
  require_float(input);
  if (input.dtype == TN_DTYPE_F64) {
    fail(TN_ERROR_INVALID_ARGUMENT, "'{}' must be f16, bf16 or f32, and is f64", input.name);
  }
  if (weight.dtype != TN_DTYPE_I8 && weight.dtype != TN_DTYPE_U8) {
    fail(TN_ERROR_INVALID_ARGUMENT, "'{}' must be i8 or u8, and is {}", weight.name,
         dtype_name(weight.dtype));
  }
  require_rank(weight, 2, "(n, k * bits / 8)");
  const i64 k = std::min<i64>(weight.extents[1], INT32_MAX + i64{1}) * (8 / bits);
  if (k > INT32_MAX)
    fail(TN_ERROR_INVALID_ARGUMENT, "'{}' has rows of 2^31 codes or more", weight.name);

  require_type_of(input, scales);
  require_rank(scales, 2, "(n, groups)");
  const i64 groups = scales.extents[1];
  if (scales.extents[0] != weight.extents[0] || (k > 0 && (groups == 0 || k % groups != 0))) {
    fail(TN_ERROR_INVALID_ARGUMENT, "'{}' has shape {}, and must be ({}, a divisor of {})",
         scales.name, to_text(scales.extents), weight.extents[0], k);
  }
  require_type_of(input, zero_points);
  if (!zero_points.absent() && zero_points.extents != scales.extents) {
    fail(TN_ERROR_INVALID_ARGUMENT, "'{}' has shape {}, and must be {} as '{}' is",
         zero_points.name, to_text(zero_points.extents), to_text(scales.extents), scales.name);
  }
  return infer_layer(request, 4, k);
}

Prepared prepare_quantized(const Request& request, const CertifiedDevice& device) {
  Product product = layer_of(request, 4);
  product.weights = {static_cast<int>(request.integer("bits")),
                     View::input(request, 2).transposed(), View::input(request, 3).transposed()};
  return prepare_product(std::move(product), request.candidate, device);
}

std::vector<TensorType> infer_scaled(const Request& request) {
  const std::vector<Layout>& inputs = request.inputs;
  for (const Layout& input : std::span{inputs}.first(2)) {
    if (category_of(input.dtype) != Category::floating || is_standard(input.dtype)) {
      fail(TN_ERROR_INVALID_ARGUMENT, "'{}' must be fp8, and is {}: use matmul", input.name,
           dtype_name(input.dtype));
    }
  }
  const TensorType result{request.dtype("out_dtype"), product_extents(inputs[0], inputs[1])};
  if (category_of(result.dtype) != Category::floating || result.dtype == TN_DTYPE_F64) {
    fail(TN_ERROR_INVALID_ARGUMENT, "'out_dtype' is {}, and must be a float of at most 32 bits",
         dtype_name(result.dtype));
  }
  for (const Layout& term : std::span{inputs}.subspan(2)) {
    if (!term.absent()) require_float(term);
    require_broadcast(term, result.extents);
  }
  return {result};
}

Prepared prepare_scaled(const Request& request, const CertifiedDevice& device) {
  Product product{View::input(request, 0), View::input(request, 1), View::output(request)};
  product.fusion.expression = "sum * (scale_a * scale_b)";
  product.terms = {{"scale_a", View::input(request, 2)}, {"scale_b", View::input(request, 3)}};
  add_term(product, "bias", View::input(request, 4));
  product.fast_sums = request.flag("use_fast_accum");
  return prepare_product(std::move(product), request.candidate, device);
}

std::vector<TensorType> infer_grouped(const Request& request) {
  const Layout& a = request.inputs[0];
  const Layout& b = request.inputs[1];
  const Layout& ends = request.inputs[2];
  const Layout& bias = request.inputs[3];
  require_float(a);
  require_type_of(a, b);
  require_type_of(a, bias);
  require_rank(a, 2, "(m, k)");
  require_rank(b, 3, "(groups, k, n)");
  const i64 n = product_extents(a, b).back();
  if (ends.dtype != TN_DTYPE_I32 || ends.extents != Extents{b.extents[0]}) {
    fail(TN_ERROR_INVALID_ARGUMENT, "'{}' is {} of shape {}, and must be i32 of shape ({},)",
         ends.name, dtype_name(ends.dtype), to_text(ends.extents), b.extents[0]);
  }
  require_broadcast(bias, {b.extents[0], n});
  return {{a.dtype, Activation{request}.extents({a.extents[0], n}, b)}};
}

Prepared prepare_grouped(const Request& request, const CertifiedDevice& device) {
  const i64 groups = request.inputs[1].extents[0];
  const Runner settle = prepare_group_ends(request.inputs[2], request.outputs[0], device);
  Prepared prepared;
  if (groups > 0) {
    Product product{View::input(request, 0).repeated(0, groups), View::input(request, 1),
                    View::output(request).repeated(0, groups)};
    const View bias = View::input(request, 3);
    Activation{request}.fuse(product, bias.rank() == 2 ? bias.repeated(1, 1) : bias);
    product.group_ends = View::input(request, 2);
    prepared = prepare_product(std::move(product), request.candidate, device);
  }
  prepared.run = [settle, multiply = prepared.run](const Stream& stream, std::span<const u64> at) {
    settle(stream, std::array{at[2], at.back()});
    if (multiply) multiply(stream, at);
  };
  return prepared;
}

}  // namespace

Operation linear_operation() {
  return {
      .name = "linear",
      .summary = "`activation(input @ weight.T + bias) + residual`, in one kernel.",
      .details =
          "All tensors have one type: f16, bf16, f32 or f64. Sums are as in `matmul`, and are "
          "rounded only at the end.\n\n"
          "`swiglu` and `geglu` are gated, and halve the last axis: the first half of the sums go "
          "through `silu` or `gelu`, and multiply the second half. So `weight` is the gate's "
          "projection above the other. Only `pipelined` holds both halves at once; any other "
          "candidate makes two passes, and rounds the activations to the type between them.",
      .inputs = {{"input", "(..., k)"},
                 {"weight", "(n, k) or (k,)"},
                 bias_operand,
                 residual_operand},
      .outputs = {{"out", "(..., n), or (..., n / 2) if gated"}},
      .attributes = {activation_attribute},
      .candidates = describe_candidates(),
      .infer = infer_linear,
      .prepare =
          [](const Request& request, const CertifiedDevice& device) {
            return prepare_product(layer_of(request, 2), request.candidate, device);
          },
  };
}

Operation quantized_linear_operation() {
  return {
      .name = "quantized_linear",
      .summary = "`linear` with weights of 8 or 4 bits.",
      .details =
          "Weight (i, j) is `(code - zero_points[i, g]) * scales[i, g]`, where `g` is "
          "`j // (k / groups)`. With 8 bits, the code is `weight[i, j]`. With 4, it is the low "
          "half of `weight[i, j // 2]` for an even `j`, and the high half for an odd one. Codes in "
          "i8 are two's complement, and their zero point is 0 unless given. Codes in u8 have no "
          "sign, and their zero point is 128 or 8 unless given.\n\n"
          "All other tensors have one type: f16, bf16 or f32. `dots` decodes the weights as it "
          "reads them, fastest if groups are multiples of 16. The other candidates multiply by "
          "copies that are rounded to that type, and made 36 MiB at a time.",
      .inputs = {{"input", "(..., k)"},
                 {"weight", "(n, k * bits / 8), of i8 or u8"},
                 {"scales", "(n, groups), where `groups` divides k"},
                 {"zero_points", "(n, groups); need not be whole", TN_ARITY_OPTIONAL},
                 bias_operand,
                 residual_operand},
      .outputs = {{"out", "(..., n), or (..., n / 2) if gated"}},
      .attributes = {{"bits", TN_ATTRIBUTE_INTEGER, "Of a code: 8 or 4", 8}, activation_attribute},
      .candidates = describe_candidates(),
      .infer = infer_quantized,
      .prepare = prepare_quantized,
  };
}

Operation scaled_mm_operation() {
  return {
      .name = "scaled_mm",
      .summary = "`(input @ mat2) * scale_a * scale_b + bias`, for matrices of fp8.",
      .details =
          "Shapes are as in `matmul`, and the two may be different kinds of fp8. Scales and the "
          "bias are f16 or wider. Matrix atoms for fp8 need both inputs dense along k, and their "
          "short sums are added up in f32 after every 128 products. Without those, the inputs go "
          "through copies in bf16, which are exact.",
      .inputs = {{"input", "(..., m, k)"},
                 {"mat2", "(..., k, n)"},
                 {"scale_a", "One number, or (m, 1): any shape that broadcasts to `out`"},
                 {"scale_b", "One number, or (1, n): likewise"},
                 bias_operand},
      .outputs = {{"out", "(..., m, n)"}},
      .attributes = {{"out_dtype", TN_ATTRIBUTE_TEXT, "f32, bf16, f16 or an fp8", "bf16"},
                     {"use_fast_accum", TN_ATTRIBUTE_BOOL,
                      "Leaves the whole sum to the atoms, which is faster and less exact", false}},
      .candidates = describe_candidates(),
      .infer = infer_scaled,
      .prepare = prepare_scaled,
  };
}

Operation grouped_mm_operation() {
  return {
      .name = "grouped_mm",
      .summary =
          "Multiplies each group of `mat_a`'s rows by a matrix of its own, such as an expert's.",
      .details =
          "Group `g` is the rows from `offs[g - 1]`, or 0, up to `offs[g]`, and may be empty. The "
          "host never reads `offs`. If it falls, or goes past m, the next synchronisation fails. "
          "Rows after the last group give zeros. Types, the bias and the activation are as in "
          "`linear`.",
      .inputs = {{"mat_a", "(m, k)"},
                 {"mat_b", "(groups, k, n)"},
                 {"offs", "(groups,) of i32: where each group ends"},
                 {"bias", "Any shape that broadcasts to (groups, n)", TN_ARITY_OPTIONAL}},
      .outputs = {{"out", "(m, n), or (m, n / 2) if gated"}},
      .attributes = {activation_attribute},
      .candidates = describe_candidates(),
      .infer = infer_grouped,
      .prepare = prepare_grouped,
  };
}

}  // namespace tenon::kernels::matmul
