import math

import torch
from judged import Case, huge
from torch.nn import functional


class Norms(Case):
    def operands(self, dtype, shape, axes=1):
        return [self.random(dtype, each) for each in (shape, shape[-axes:], shape[-axes:])]

    def check_layer_norm(self, x, weight, bias, **options):
        reference = lambda x, w, b: torch.native_layer_norm(x, w.shape, w, b, 1e-5)
        ulps = 2000 if x.dtype == torch.float64 else 16  # In f64 the judge rounds as much as we do.
        self.check("layer_norm", reference, x, weight, bias, ulps=ulps, scale=2, **options)

    def test_layer_norm(self):
        for dtype in self.each(["f32", "bf16", "f64"]):
            for _ in range(15):
                shape = self.shape(1, 4)
                axes = self.rng.randint(1, len(shape))
                self.check_layer_norm(*self.operands(dtype, shape, axes))

    def test_many_rows_and_long_rows_in_place(self):
        for shape in ([300, 37], [5, 5000], [33, 4201], [3, 17001], [1, 70001]):
            self.check_layer_norm(*self.operands("f32", shape), placement="dense", in_place={0: 0})

    def test_the_longest_rows_that_one_thread_takes(self):
        for _ in self.at_speed():
            for length in (130000, 260000, 520000):  # For registers of 4, 8 and 16 lanes.
                x, weight, bias = self.operands("f32", [4, length])
                self.check_layer_norm(x, weight, bias, placement="dense")
                reference = lambda x: functional.rms_norm(x, x.shape[1:], eps=2**-23)
                self.check("rms_norm", reference, x, ulps=16, placement="dense")

    def test_a_large_mean_or_an_outlier_costs_no_accuracy(self):
        x, weight, bias = self.operands("f32", [6, 1001])
        x[0] += 1e5
        x[1], x[2, 0] = 12345.678, 1e6
        x[3] *= 1e-20
        x[4] *= 1e15
        self.check_layer_norm(x, weight, bias)

    def test_nan_and_infinity_stay_in_their_rows(self):
        x, weight, bias = self.operands("f32", [5, 37])
        x[1, 0], x[3, 36] = math.nan, math.inf
        reference = lambda x, w, b: functional.layer_norm(x, [37], w, b)
        self.check("layer_norm", reference, x, weight, bias, placement="dense", ulps=16, scale=2)

    def test_weights_are_optional(self):
        x, _, bias = self.operands("f32", [3, 5, 7], axes=2)
        how = {"ulps": 16, "scale": 2}
        self.check("layer_norm", lambda x: functional.layer_norm(x, [7]), x, **how)
        reference = lambda x: functional.layer_norm(x, [5, 7], eps=0.5)
        self.check("layer_norm", reference, x, normalized_shape=[5, 7], eps=0.5, **how)
        reference = lambda x, w, b: functional.layer_norm(x, [5, 7], w, b)
        self.check("layer_norm", reference, x, None, bias, **how)

    def test_rms_norm(self):
        for dtype, weight_type in self.each([("f32", "f32"), ("f16", "f32")]):
            for shape in [[9, 1], *self.each([[40, 64], [3, 1001], [1, 40000]])]:
                x, weight = self.random(dtype, shape, 1e-3), self.random(weight_type, shape[-1:])
                reference = lambda x, w: functional.rms_norm(x, w.shape, w, 2**-23)
                self.check("rms_norm", reference, x, weight, ulps=16)

    def test_fused_residuals(self):
        for name in self.each(["rms_norm", "layer_norm"]):
            for shape in self.each([[7, 96], [3, 1001], [2, 36000], [1, 70001]]):
                x, weight, bias = self.operands("bf16", shape)
                residual = self.random("bf16", shape)
                weights = [weight, bias] if name == "layer_norm" else [weight]
                sum_at = 3 if name == "layer_norm" else 1
                how = {"placement": "dense", "in_place": {0: 0, sum_at: len(weights) + 1}}
                outputs = self.compute(name, x, *weights, residual, eps=1e-5, **how)
                wide = [each.double() for each in weights]
                expected = getattr(functional, name)(
                    (x + residual).double(), shape[1:], *wide, 1e-5
                )
                self.assert_close(outputs[sum_at], x + residual, ulps=0)
                self.assert_close(outputs[0], expected, ulps=16, scale=2)

    def test_group_norm(self):
        for dtype in self.each(["f32", "f16"]):
            shapes = [[self.rng.randint(1, 3), 6, *self.shape(0, 2, 300)] for _ in range(12)]
            for shape in [*shapes, *self.each([[2, 6, 8, 8], [1, 6, 20001]])]:
                groups = self.rng.choice([1, 2, 3, 6])
                x, weight, bias = (self.random(dtype, each) for each in (shape, [6], [6]))

                def reference(x, w, b, groups=groups):
                    sizes = len(x), 6, x[0, 0].numel()
                    return torch.native_group_norm(x, w, b, *sizes, groups, 1e-5)

                how = {"num_groups": groups, "ulps": 16, "scale": 2}
                self.check("group_norm", reference, x, weight, bias, **how)

    def test_empty_inputs(self):
        for shape in ([0, 4], [4, 0]):
            x, weight, _ = self.operands("f32", shape)
            self.assertEqual(self.compute("layer_norm", x, weight)[0].shape, x.shape)
            self.assertEqual(self.compute("group_norm", x, num_groups=2)[0].shape, x.shape)

    def test_refusals(self):
        x, weight, bias = self.operands("f32", [2, 6])
        self.refuses("'weight' has the shape (5,)", "rms_norm", x, weight[:5])
        self.refuses("'normalized_shape' is (2,)", "layer_norm", x, normalized_shape=2)
        self.refuses("'normalized_shape' is ()", "layer_norm", torch.tensor(1.0))
        self.refuses("'bias' must have the shape (6,)", "layer_norm", x, weight, bias[:5])
        self.refuses("'weight' must be f32", "layer_norm", x, weight.half())
        self.refuses("'bias' must be f32", "layer_norm", x.half(), weight, bias.half())
        self.refuses("'residual' must have the shape", "rms_norm", x, weight, x[0])
        self.refuses("'eps' must be at least 0", "rms_norm", x, eps=-1.0)
        self.refuses("'input' must be f16", "rms_norm", x.int())
        self.refuses("'num_groups' is 4", "group_norm", x, num_groups=4)
        self.refuses("'input' must be (batch", "group_norm", weight, num_groups=1)

    @huge
    def test_rows_that_start_past_2_to_the_31(self):
        x = torch.ones(2**20 + 2, 2048, dtype=torch.bfloat16)
        x[-2:], weight, bias = self.operands("bf16", [2, 2048])
        how = {"placement": "dense", "in_place": {0: 0}, "outputs": 1}
        out = self.compute("layer_norm", x, weight, bias, **how)
        expected = functional.layer_norm(x[-3:].double(), [2048], weight.double(), bias.double())
        self.assert_close(out[-3:], expected, ulps=16, scale=2)
