import math

import torch
from judged import Case, huge

INF, NAN = math.inf, math.nan


class Softmax(Case):
    def check_softmax(self, x, axis=-1, name="softmax", **options):
        reference = lambda x: getattr(x, name)(axis)
        scale = 1 if name == "log_softmax" else 1e-30
        return self.check(name, reference, x, axis=axis, ulps=40, scale=scale, **options)

    def test_any_axis(self):
        for dtype in self.each(["f32", "bf16", "f64"]):
            for _ in range(20):
                x = self.random(dtype, self.shape(0, 4), scale=2)
                self.check_softmax(x, self.rng.randrange(max(x.ndim, 1)))

    def test_every_size_of_team(self):
        for length in (1, 9, 101, 129, 513, 1001, *self.each([1500, 2501, 5001, 17000])):
            self.check_softmax(self.random("f32", [3, length], scale=2), placement="dense")

    def test_long_rows_in_place(self):
        for shape, axis in (([70001], 0), ([20000, 3], 0)):
            x = self.random("f32", shape, scale=2)
            self.check_softmax(x, axis, placement="dense", in_place={0: 0})

    def test_results_too_large_for_a_cache(self):
        # Rows of every alignment; rows that no core keeps; columns in whole lines, and not.
        cases = ([4099, 1027], 1), ([33, 131073], 1), ([1001, 4208], 0), ([1001, 4203], 0)
        for _ in self.at_speed():
            for shape, axis in cases:
                x = self.random("f32", shape, scale=2)
                self.check_softmax(x, axis, placement="dense", in_place={0: 0})

    def test_awkward_values(self):
        x = self.random("f32", [7, 301])
        x[0], x[1, :290], x[2, 7], x[3, 300] = -INF, -INF, INF, NAN
        x[4] += 1e4
        x[5] *= 1e30
        x[6] = torch.finfo().min
        for name in ("softmax", "log_softmax"):
            self.check_softmax(x, name=name, placement="dense")
        self.check_softmax(x.repeat(11, 1).T, 0, placement="dense")

    def test_logarithms(self):
        for shape in [[50, 33], *self.each([[1, 30001], [8, 64]])]:
            x = self.random("f32", shape, scale=30)
            self.check_softmax(x, name="log_softmax", placement="dense")

    def test_the_longest_rows_that_one_thread_takes(self):
        for _ in self.at_speed():
            for length in (130000, 260000, 520000):  # For registers of 4, 8 and 16 lanes.
                self.check_softmax(self.random("f32", [4, length], scale=2), placement="dense")

    def test_rounding_does_not_pile_up_while_the_greatest_rises(self):
        for _ in self.at_speed():
            for length, others, axis in ((4096, 512, 0), (131073, 4, 1)):
                x = torch.linspace(0, 3, length).repeat(others, 1).movedim(1, axis)
                for name in ("softmax", "log_softmax"):
                    self.check_softmax(x, axis, name, placement="dense")

    def test_dtype(self):
        x = self.random("f16", [4, 64])
        self.assertEqual(self.check_softmax(x, dtype="f32", placement="dense").dtype, torch.float32)

    def test_empty_inputs_and_refusals(self):
        self.check_softmax(torch.zeros(3, 0))
        self.refuses("'axis' is 1", "softmax", torch.zeros(3), axis=1)
        self.refuses("'input' must be f16", "softmax", torch.zeros(3, dtype=torch.int32))
        self.refuses("'dtype' is i32", "log_softmax", torch.zeros(3), dtype="i32")

    @huge
    def test_more_than_2_to_the_31_elements(self):
        x = torch.zeros(2**31 + 17, dtype=torch.bfloat16)
        x[-2] = 22
        out = self.compute("softmax", x, placement="dense", in_place={0: 0})
        expected = torch.tensor([1, 1, math.exp(22), 1]) / (2**31 + 16 + math.exp(22))
        self.assert_close(out[[0, 2**31, -2, -1]], expected, ulps=1000)
