import math

import torch
from judged import FLOATS, TYPES, Case, huge

INTEGERS = ["i32", "u8", "i64", "i8", "i16"]
AWKWARD = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    -2.5,
    3.0,
    7.0,
    1e-30,
    6e4,
    -1e30,
    math.inf,
    -math.inf,
    math.nan,
]
EXACT = [
    "mul",
    "maximum",
    "minimum",
    "eq",
    "ne",
    "lt",
    "le",
    "gt",
    "ge",
    "logical_and",
    "logical_or",
    "logical_xor",
]
BITWISE = [f"bitwise_{name}" for name in ("and", "or", "xor", "left_shift", "right_shift")]
ROUNDING = [
    "neg",
    "abs",
    "sign",
    "floor",
    "ceil",
    "trunc",
    "round",
    "isnan",
    "isinf",
    "isfinite",
    "logical_not",
    "relu",
]


def all_pairs(dtype):
    """Of the awkward values, as two vectors."""
    dtype = TYPES[dtype]
    if dtype.is_floating_point:
        values = torch.tensor(AWKWARD, dtype=torch.float64).to(dtype)
    else:
        ends = torch.iinfo(dtype)
        values = torch.tensor([0, 1, -1, 2, 3, -7, 8, 31, 64, ends.min, ends.max]).to(dtype)
    return [each.flatten() for each in torch.meshgrid(values, values, indexing="ij")]


class Arithmetic(Case):
    def exactly(self, name, *inputs, **attributes):
        def reference(*tensors):
            return getattr(torch, name)(*tensors, **attributes)

        with self.subTest(name, dtype=inputs[0].dtype):
            self.check(name, reference, *inputs, ulps=0, **attributes)

    def test_broadcasting(self):
        for dtype in self.each(["f32", "bf16"]):
            for _ in range(40):
                shape = self.shape(0, 5)
                shapes = [[self.rng.choice([1, extent, extent]) for extent in shape] for _ in "xy"]
                x, y = (self.random(dtype, each[self.rng.randint(0, 1) :]) for each in shapes)
                self.check("sub", lambda x, y: x - y / 2, x, y, alpha=0.5, ulps=0.5)
        self.exactly("sub", torch.zeros(0, 3), torch.zeros(3))

    def test_pairs_of_awkward_values(self):
        for index, name in enumerate(EXACT):
            types = [FLOATS[index % 4], INTEGERS[index % 5]]
            for dtype in self.each(types):
                self.exactly(name, *all_pairs(dtype))

    def test_a_0_d_input_keeps_its_precision(self):
        for name, dtype, number in [
            ("add", "f16", 70001.0),
            ("sub", "bf16", 1.003),
            ("mul", "bf16", 1.003),
            ("mul", "f16", 65536),
            ("div", "f16", 1e5),
        ]:
            x = torch.tensor([0, 1e-3, 1, 1.5, 1.99, -6e4]).to(TYPES[dtype])
            for inputs in self.each([(x, torch.tensor(number)), (torch.tensor(number), x)]):
                expected = getattr(torch, name)(*(each.float() for each in inputs)).to(x.dtype)
                self.assert_close(self.compute(name, *inputs), expected, 0)
        # A comparison does round it.
        self.assertTrue(self.compute("eq", torch.tensor([0.1]).half(), torch.tensor(0.1)).item())

    def test_bools(self):
        x, y = torch.tensor([0, 0, 1, 1]).bool(), torch.tensor([0, 1, 0, 1]).bool()
        for name in self.each(["add", "mul", "maximum", "lt", "bitwise_xor"]):
            self.exactly(name, x, y)
        self.exactly("bitwise_not", x)

    def test_bits(self):
        for index, name in enumerate(BITWISE):
            self.exactly(name, *all_pairs(INTEGERS[index]))

    def test_single_values(self):
        for index, name in enumerate(ROUNDING):
            types = [FLOATS[index % 4]] + (["i32"] if name in ("sign", "floor", "isinf") else [])
            for dtype in self.each(types):
                self.exactly(name, all_pairs(dtype)[0])

    def test_float_division(self):
        for dtype in self.each(["f32", "f64"]):
            x, y = (torch.cat([each, self.random(dtype, [500], 9)]) for each in all_pairs(dtype))
            self.check("div", torch.div, x, y, ulps=2.5)
            self.check("fmod", torch.fmod, x, y, ulps=0)
            self.check("remainder", torch.remainder, x, y, ulps=0.5)
            for mode in self.each(["trunc", "floor"]):
                expected = torch.div(x, y, rounding_mode=mode)
                self.assert_close(self.compute("div", x, y, rounding_mode=mode), expected, 2.5)

    def test_integer_division(self):
        for dtype in self.each(["i32", "u8"]):
            x, y = all_pairs(dtype)
            # PyTorch traps on the one quotient that overflows.
            defined = (y != 0) & ((x != torch.iinfo(x.dtype).min) | (y.long() != -1))
            for name in self.each(["fmod", "remainder"]):
                self.exactly(name, x[defined], y[defined])
            for mode in ("trunc", "floor"):
                self.exactly("div", x[defined], y[defined], rounding_mode=mode)
            self.refuses("divided by", "div", x, y, rounding_mode="trunc")
        lowest = torch.tensor([-(2**31)], dtype=torch.int32)
        self.assert_close(
            self.compute("div", lowest, lowest * 0 - 1, rounding_mode="trunc"), lowest
        )

    def test_powers(self):
        for dtype in self.each(["f32", "i32"]):
            self.check("pow", torch.pow, *all_pairs(dtype), ulps=4)

    def test_clamp_and_where(self):
        x, y = all_pairs("f32")
        for bounds in self.each([{"min": -1.0}, {"max": 2}, {"min": 3.0, "max": 0.5}]):
            self.exactly("clamp", x, **bounds)
        self.exactly("clamp", all_pairs("i16")[0], min=-3, max=40)
        self.exactly("where", self.random("bool", [3, 1]), x, y.bfloat16())

    def test_result_types(self):
        three, flag = torch.tensor([3]), torch.tensor([True])
        cases = [("div", three, three), ("sqrt", three), ("add", flag, torch.tensor(0.5).half())]
        for name, *inputs in self.each(cases):
            expected = getattr(torch, name)(*inputs)
            self.assertEqual(self.compute(name, *inputs).dtype, expected.dtype)

    def test_refusals(self):
        x, flags = torch.zeros(2), torch.zeros(2).bool()
        self.refuses("'input' of shape (2,) does not broadcast", "add", x, torch.zeros(3))
        self.refuses("'input' must be a number", "neg", flags)
        self.refuses("'other' must be an integer", "bitwise_or", x.int(), x)
        self.refuses("'condition' must be bool", "where", x, x, x)
        self.refuses("'rounding_mode' is 'up'", "div", x, x, rounding_mode="up")
        self.refuses("give 'min', 'max' or both", "clamp", x)
        self.refuses("'max' is 300, which u8 cannot hold", "clamp", x.byte(), max=300)

    @huge
    def test_more_than_2_to_the_31_elements(self):
        x = torch.zeros(2**31 + 17, dtype=torch.int8)
        places = [0, 2**31 - 1, 2**31, 2**31 + 16]
        x[places] = torch.tensor([1, 2, 3, 4], dtype=torch.int8)
        negated = self.compute("neg", x, placement="dense")
        self.assertEqual(negated[places].tolist(), [-1, -2, -3, -4])
        self.assertEqual(negated.count_nonzero(), 4)
