import math

import torch
from judged import FLOATS, Case, huge

INF, NAN = math.inf, math.nan


class Reductions(Case):
    def some_axes(self, rank):
        axes = self.rng.sample(range(rank), self.rng.randint(1, rank))
        return [axis - rank * self.rng.randint(0, 1) for axis in axes]

    def check_sum(self, x, axis, keepdim=False, **options):
        scale = x.double().abs().sum(axis, keepdim)
        reference = lambda x: x.sum(axis, keepdim)
        self.check("sum", reference, x, axis=axis, keepdim=keepdim, ulps=8, scale=scale, **options)

    def test_sums_over_any_axes(self):
        for dtype in self.each(["f32", "bf16", "i32", "f64"]):
            for _ in range(25):
                x = self.random(dtype, self.shape(1, 5))
                self.check_sum(x, self.some_axes(x.ndim), self.rng.random() < 0.5)

    def test_more_axes_than_a_kernel_walks(self):
        x = self.random("f32", [2] * 9 + [5])
        for axis in ([9], [0, 4], None):
            self.check_sum(x, axis, placement="awkward")

    def test_long_rows_are_split(self):
        for shape, axis in (([70001], 0), ([2, 40000], 1), ([20000, 3], 0), ([300, 300], 0)):
            self.check_sum(self.random("f32", shape), axis, placement="dense")

    def test_sums_repeat_bit_for_bit(self):
        x = self.random("f32", [3, 20000])
        runs = [self.compute("sum", x, axis=1, placement="dense") for _ in range(3)]
        self.assertTrue(all(torch.equal(runs[0], run) for run in runs))

    def test_other_types_of_totals(self):
        for x, dtype, total in self.each([
            (torch.ones(5000, dtype=torch.bfloat16), "f32", torch.tensor(5000.0)),
            (torch.ones(300, dtype=torch.bool), None, torch.tensor(300)),
            (torch.full([300], -1.5), "i8", torch.tensor(-44, dtype=torch.int8)),
        ]):  # fmt: skip
            actual = self.compute("sum", x, dtype=dtype, placement="dense")
            self.assertEqual((actual.dtype, actual.item()), (total.dtype, total.item()))

    def test_means(self):
        for _ in range(10):
            x = self.random("f32", self.shape(1, 4))
            axis = self.some_axes(x.ndim)
            self.check("mean", lambda x, axis=axis: x.mean(axis), x, axis=axis, ulps=8, scale=1)

    def test_products(self):
        for dtype in self.each(["f32", "i64"]):
            for shape, axis in (([7, 150], 1), ([40, 33], 1), ([6, 9], 0)):
                x = self.random(dtype, shape)
                x = 1 + x / 10 if x.is_floating_point() else x | 1
                reference = lambda x, axis=axis: x.prod(axis)
                self.check("prod", reference, x, axis=axis, ulps=50, placement="dense")

    def test_empty_and_scalar_inputs(self):
        x = torch.zeros(3, 0, 2)
        self.check("sum", lambda x: x.sum(1), x, axis=1)
        self.check("sum", lambda x: x.sum(2), x, axis=2)
        self.check("sum", lambda x: x.sum(), x, axis=[])
        self.check("mean", lambda x: x.mean([0, 1]), x, axis=[0, 1])
        self.check("prod", lambda x: x.prod(1, True), x, axis=1, keepdim=True)
        self.check("sum", lambda x: x, torch.tensor(2.5), axis=0, keepdim=True)
        self.check("argmax", torch.argmax, torch.tensor(2.5))

    def test_infinities_and_nan_in_sums(self):
        x = torch.tensor([[1, INF, 2], [INF, 1, -INF], [0, NAN, 1], [3e38, -3e38, 1e-30]])
        self.check("sum", lambda x: x.sum(1), x, axis=1, scale=1e-20)

    def check_extremes(self, x, axis, **options):
        name = self.rng.choice(["min", "max"])
        reference = lambda x: getattr(x, name)(axis)
        self.check(name, reference, x, axis=axis, ulps=0, **options)

    def test_extremes_take_the_first_of_ties(self):
        for dtype in self.each(["f32", "f16", "i64", "u8"]):
            for _ in range(15):
                x = self.random(dtype, self.shape(1, 4))
                x = x.round() if x.is_floating_point() else x
                self.check_extremes(x, self.rng.randrange(x.ndim))

    def test_extremes_over_several_axes(self):
        for _ in range(10):
            x = self.random("f32", self.shape(2, 5))
            axis = self.some_axes(x.ndim)
            self.check("min", lambda x, axis=axis: x.amin(axis), x, axis=axis, ulps=0)
            self.check("argmax", lambda x: x.argmax(keepdim=True), x, keepdim=True)

    def test_extremes_of_long_rows(self):
        for shape, axis in (([70001], 0), ([20000, 3], 0), ([300, 300], 0)):
            self.check_extremes(self.random("f32", shape).round(), axis, placement="dense")

    def test_nan_wins_and_infinities_tie(self):
        for length in self.each([300, 1100]):
            x = self.random("f32", [5, length])
            x[0, [17, 250]], x[1], x[2], x[3, -1] = NAN, -INF, INF, NAN
            for name in ("argmin", "argmax"):
                self.check(name, lambda x, name=name: getattr(x, name)(1), x, axis=1)
            self.check("max", lambda x: x.amax(1), x, axis=1, ulps=0)

    def test_refusals(self):
        x = torch.zeros(2, 0)
        self.refuses("'axis' is 2", "sum", x, axis=2)
        self.refuses("'axis' has the axis 1 twice", "sum", x, axis=[1, -1])
        self.refuses("'dtype' is bool", "prod", x, dtype="bool")
        self.refuses("'dtype' must name", "mean", x.int())
        self.refuses("'input' of shape (2, 0) has no element", "argmin", x, axis=1)
        self.refuses("'input' must be", "max", torch.zeros(2, dtype=torch.float8_e5m2))
        self.refuses("'axis' is -3", "cumsum", x, axis=-3)

    @huge
    def test_more_than_2_to_the_31_elements(self):
        x = torch.ones(2**31 + 17, dtype=torch.uint8)
        x[-3] = 9
        self.assertEqual(self.compute("sum", x, placement="dense").item(), 2**31 + 25)
        self.assertEqual(self.compute("argmax", x, placement="dense").item(), 2**31 + 14)
        sums = self.compute("cumsum", x, dtype="u8", placement="dense")
        self.assertEqual(sums[2**31 - 1 :].tolist(), [*range(15), 23, 24, 25])

    @huge
    def test_rows_that_start_past_2_to_the_31(self):
        x = torch.ones(2**21 + 2, 1024, dtype=torch.uint8)
        x[-1, -1] = 9
        for axis, length in enumerate(x.shape):
            sums = self.compute("sum", x, axis=axis, placement="dense")
            self.assertEqual(sums[[0, -2, -1]].tolist(), [length, length, length + 8])


class RunningSums(Case):
    def check_cumsum(self, x, axis, **options):
        scale = x.double().abs().cumsum(axis)
        self.check(
            "cumsum", lambda x: x.cumsum(axis), x, axis=axis, ulps=16, scale=scale, **options
        )

    def test_any_axis(self):
        for dtype in self.each([*FLOATS[:2], "i32", "f64"]):
            for _ in range(20):
                x = self.random(dtype, self.shape(0, 4))
                self.check_cumsum(x, self.rng.randrange(max(x.ndim, 1)))

    def test_long_rows(self):
        for shape, axis in (([70001], 0), ([9, 9000], 1), ([20000, 3], 0), ([300, 300], 0)):
            self.check_cumsum(self.random("f32", shape), axis, placement="dense", in_place={0: 0})

    def test_rounding_does_not_pile_up_down_long_columns(self):
        for _ in self.at_speed():
            for shape in ([8000, 515], [30000, 70]):
                self.check_cumsum(torch.rand(shape), 0, placement="dense")

    def test_results_too_large_for_a_cache(self):
        # Columns in whole cache lines, and not.
        for _ in self.at_speed():
            for dtype, shape in (
                ("f32", [1001, 4208]),
                ("f32", [1001, 4203]),
                ("bf16", [99, 85024]),
            ):
                self.check_cumsum(self.random(dtype, shape).round(), 0, placement="dense")

    def test_exclusive_and_reverse(self):
        x = self.random("f32", [5, 301], scale=9).round()
        for axis in (0, 1):
            before = lambda x, axis=axis: x.cumsum(axis) - x
            after = lambda x, axis=axis: x.sum(axis, True) - x.cumsum(axis)
            self.check("cumsum", before, x, axis=axis, exclusive=True, ulps=0)
            self.check("cumsum", after, x, axis=axis, exclusive=True, reverse=True, ulps=0)

    def test_infinities_reach_only_later_sums(self):
        x = self.random("f32", [2, 700]).round()
        x[0, 100], x[0, 400], x[1, 333] = INF, -INF, NAN
        self.check("cumsum", lambda x: x.cumsum(1), x, ulps=0)
