import unittest

import torch
import torch.nn.functional as F
from judged import TYPES, device, huge, is_slow_device
from products import ProductCase, candidates, magnitude

ACTIVATIONS = {
    "none": lambda x: x,
    "relu": F.relu,
    "gelu": F.gelu,
    "gelu_tanh": lambda x: F.gelu(x, approximate="tanh"),
    "silu": F.silu,
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    "swiglu": lambda x: F.silu(x.chunk(2, -1)[0]) * x.chunk(2, -1)[1],
    "geglu": lambda x: F.gelu(x.chunk(2, -1)[0]) * x.chunk(2, -1)[1],
}


def layer(activation, x, weight, bias=None, residual=None):
    """The exact result, and the `scale` within which it is expected."""
    x, weight = x.double(), weight.double()
    sums = F.linear(x, weight, None if bias is None else bias.double())
    scale = magnitude(x, weight.T) + 1
    if activation.endswith("glu"):
        scale = scale.chunk(2, -1)[0] * scale.chunk(2, -1)[1]
    return ACTIVATIONS[activation](sums) + (0 if residual is None else residual.double()), scale


def rounding_of(dtype):
    """In units of f32's."""
    return torch.finfo(TYPES[dtype]).eps / torch.finfo(torch.float32).eps


class Linear(ProductCase):
    def try_layer(self, dtype, activation, m, n, k, **options):
        gated = activation.endswith("glu")
        x, weight = self.random(dtype, [2, m, k]), self.random(dtype, [n + gated * n, k], k**-0.5)
        bias, residual = self.random(dtype, weight.shape[:1]), self.random(dtype, [2, m, n])
        expected, scale = layer(activation, x, weight, bias, residual)
        if gated:  # The gate's activation may be rounded.
            scale += rounding_of(dtype) / 8 * (expected - residual).abs()
        if "gelu" in activation or "geglu" in activation:  # Its narrow form is less exact.
            scale += rounding_of(dtype) / 8 * (expected - residual).abs()
        got = self.compute("linear", x, weight, bias, residual, activation=activation, **options)
        self.assert_close(got, expected, scale=scale)

    def test_each_activation(self):
        for activation in self.each(ACTIVATIONS):
            self.try_layer("f32", activation, 20, 30, 17, placement="dense")

    def test_swiglu_on_each_candidate(self):
        for candidate, dtype in self.variants():
            for m, n, k in [(70, 136, 72), self.sizes(100)]:
                self.try_layer(dtype, "swiglu", m, n, k, candidate=candidate, placement="dense")

    def test_a_gate_meets_its_bias_and_its_function_before_it_is_rounded(self):
        x, weight = torch.ones(64, 64), torch.full([128, 64], 1 / 64)
        weight[:64], weight[:64, 0] = 4, 5  # The gates' sums are 257, which bf16 does not hold.
        bias = torch.tensor([-256.0] * 64 + [0.0] * 64)
        cancelling = [each.bfloat16() for each in (x, weight, bias)]
        weight[:64] = -2000  # And these are beyond f16.
        overflowing = [each.half() for each in (x, weight, bias)]
        for inputs, expected in [(cancelling, 0.731), (overflowing, 0.0)]:
            for candidate in (None, "portable"):
                out = self.compute("linear", *inputs, activation="swiglu", candidate=candidate)
                self.assertLess((out.double() - expected).abs().max(), 0.005)

    def test_few_rows_with_a_residual(self):
        choices = ["portable:16x8"]
        if "pipelined" in candidates() and device()["plugin"] == "check":  # Its atoms are wide.
            choices += ["pipelined:64x64", "pipelined:128x64-swapped"]
        elif "pipelined" in candidates():
            choices += ["pipelined:64x32", "pipelined:128x16-swapped"]
            choices += ["pipelined:64x64-split2", "pipelined:64x16-split4-swapped"]
        for choice in self.each(choices):
            self.try_layer("bf16", "silu", 3, 200, 712, candidate=choice, placement="dense")

    @huge
    def test_a_large_gated_layer(self):
        self.try_layer("bf16", "swiglu", 2200, 2040, 8192, placement="dense")

    def test_any_strides(self):
        for dtype in self.each(["f16", "f64"]):
            self.try_layer(dtype, "relu", *self.sizes(), placement="awkward")

    def test_a_long_sum_with_a_residual(self):
        for m in self.each([1, 20]):
            self.try_layer("f32", "none", m, 9, 9000, placement="dense")

    def test_vectors_and_empty_tensors(self):
        for x, weight in [([5], [3, 5]), ([2, 5], [5]), ([0, 5], [3, 5]), ([2, 0], [3, 0])]:
            x, weight = self.random("f32", x), self.random("f32", weight)
            self.check("linear", F.linear, x, weight, scale=10)

    def test_refusals(self):
        x, weight = torch.ones(2, 4), torch.ones(3, 4)
        self.refuses("it must end in 4", "linear", torch.ones(2, 3), weight)
        self.refuses("'bias' of shape (4,)", "linear", x, weight, torch.ones(4))
        self.refuses("'residual' must be f32", "linear", x, weight, None, torch.ones(3).half())
        self.refuses("even count", "linear", x, weight, activation="swiglu")
        self.refuses("'activation' is 'mish'", "linear", x, weight, activation="mish")


class Quantized(ProductCase):
    def try_codes(self, dtype, bits, signed, m, n, k, group, activation="none", **options):
        low = -(2 ** (bits - 1)) if signed else 0
        codes = torch.randint(low, low + 2**bits, [n, k])
        packed = codes if bits == 8 else codes[:, ::2] & 15 | (codes[:, 1::2] & 15) << 4
        packed = packed.to(torch.uint8).view(torch.int8 if signed else torch.uint8)
        scales = self.random(dtype, [n, k // group], 2**-bits)
        zeros = self.rng.choice([None, self.random(dtype, scales.shape, 3)])
        zero = low + 2 ** (bits - 1) if zeros is None else zeros.repeat_interleave(group, 1)
        weight = (codes.double() - zero) * scales.double().repeat_interleave(group, 1)
        x, bias = self.random(dtype, [m, k]), self.random(dtype, [n])
        expected, scale = layer(activation, x, weight, bias)
        if options.get("candidate") != "dots":  # The weights are rounded, each its own way.
            scale *= 1 + rounding_of(dtype) / k**0.5
        inputs = (x, packed, scales, zeros, bias)
        got = self.compute("quantized_linear", *inputs, bits=bits, activation=activation, **options)
        self.assert_close(got, expected, ulps=3, scale=scale)

    def test_few_rows(self):
        kinds = [("bf16", 4, False, 1), ("f32", 4, True, 5), ("f16", 8, True, 1)]
        for dtype, bits, signed, m in self.each([*kinds, ("f32", 8, False, 3)]):
            for k, group in [(384, 128), (96, 32), (44, 44), (70, 7)]:
                options = {"candidate": "dots", "placement": "dense" if k > 90 else "aligned"}
                self.try_codes(dtype, bits, signed, m, 21, k, group, **options)

    def test_many_rows(self):
        for dtype, bits in self.each([("bf16", 4), ("f32", 8)]):
            self.try_codes(dtype, bits, bits == 8, 40, 24, 2048, 64, placement="dense")
            self.try_codes(dtype, bits, bits == 8, 33, 21, 70, 35, placement="awkward")

    def test_gated(self):
        for m in self.each([2, 40]):
            self.try_codes("f32", 4, False, m, 22, 64, 16, "swiglu", placement="dense")

    @unittest.skipIf(is_slow_device(), "the weights must be larger than one slab of copies")
    def test_weights_in_several_slabs(self):
        self.try_codes("f32", 8, True, 17, 2700, 4096, 128, placement="dense")

    def test_the_packing_as_documented(self):
        x, scales = torch.tensor([[1.0, 100.0]]), torch.tensor([[0.5]])
        byte = torch.tensor([[0xF2]], dtype=torch.uint8)
        options = {"bits": 4, "placement": "dense"}
        self.assertEqual(self.compute("quantized_linear", x, byte, scales, **options), 347)
        signed = byte.view(torch.int8)
        self.assertEqual(self.compute("quantized_linear", x, signed, scales, **options), -49)

    def test_refusals(self):
        x, weight, scales = torch.ones(2, 8), torch.ones(3, 8, dtype=torch.int8), torch.ones(3, 2)
        name = "quantized_linear"
        self.refuses("'bits' is 3", name, x, weight, scales, bits=3)
        self.refuses("it must end in 16", name, x, weight, scales, bits=4)
        self.refuses("'weight' must be i8 or u8", name, x, weight.float(), scales)
        self.refuses("a divisor of 8", name, x, weight, torch.ones(3, 3))
        self.refuses("'zero_points' has shape (3,)", name, x, weight, scales, torch.ones(3))


class Scaled(ProductCase):
    def try_scaled(self, a_type, m, n, k, scales, **options):
        a, weight = self.random(a_type, [m, k]), self.random("f8_e4m3fn", [n, k])
        shapes = ([m, 1], [1, n]) if scales == "rows" else ([], [])
        scale_a, scale_b = (self.random("f32", shape) for shape in shapes)
        bias = self.random("bf16", [n])
        expected = a.double() @ weight.double().T * scale_a * scale_b + bias
        scale = magnitude(a, weight.T) * (scale_a * scale_b).abs() + 1
        # `aligned` draws a layout for each tensor, so some of the tries are dense along k.
        for _ in range(4):
            got = self.compute("scaled_mm", a, weight.T, scale_a, scale_b, bias, **options)
            self.assert_close(got, expected, ulps=2**8, scale=scale)

    def test_scales_for_tensors_and_for_rows(self):
        for scales, out in self.each([("tensor", "bf16"), ("rows", "f32")]):
            self.try_scaled("f8_e4m3fn", 80, 144, 272, scales, out_dtype=out, placement="aligned")

    def test_two_kinds_few_rows_and_any_strides(self):
        for m, n, k in self.each([(1, 50, 300), (70, 33, 67)]):
            self.try_scaled("f8_e5m2", m, n, k, "rows", placement="mixed")

    @huge
    def test_both_inputs_in_several_slabs(self):
        self.try_scaled("f8_e4m3fn", 300, 290, 80_001, "rows", placement="dense")

    def test_long_sums_keep_their_bits(self):
        """14 bits cannot add 32 x 1/64 to 2^14, so only a promoted sum comes out right."""
        a, one = torch.full([8, 1024], 0.125), torch.ones([])
        a[:, :128] = 16
        a = a.to(torch.float8_e4m3fn)
        options = {"out_dtype": "f32", "placement": "aligned"}
        for _ in range(8):
            got = self.compute("scaled_mm", a, a.T, one, one, **options)
            self.assertEqual(got.unique().tolist(), [128 * 256 + 896 / 64])

    def test_refusals(self):
        a, one = torch.ones(2, 2).to(torch.float8_e4m3fn), torch.ones([])
        self.refuses("'mat2' must be fp8", "scaled_mm", a, a.float(), one, one)
        self.refuses("'scale_b' of shape (3,)", "scaled_mm", a, a, one, torch.ones(3))
        self.refuses("'out_dtype' is i32", "scaled_mm", a, a, one, one, out_dtype="i32")
