import functools
import math
import unittest

import torch
from compiling import compiled, lavapipe
from torch.nn import functional
from torch.testing import assert_close

import tenon
import tenon.torch

SOURCE = """
#include <tenon/device.hpp>

TN_KERNEL void scale(const float* in, float* out, float factor, int size) {
  const auto i = tenon::global_idx().x;
  if (i < size) out[i] = in[i] * factor;
}
"""


@functools.cache
def kernel(device):
    return tenon.Module(SOURCE, device).kernel("scale")


@tenon.torch.custom_op("tests::scale")
def scale(x: tenon.Array, factor: float = 2.0) -> tenon.Array:
    out = tenon.empty(x.shape, x.dtype, x.device)
    kernel(x.device)(x.contiguous(), out, factor, x.size, grid=x.size // 64 + 1, block=64)
    return out


@tenon.torch.custom_op("tests::same")
def same(x: tenon.Array) -> tenon.Array:
    return x


class Operators(unittest.TestCase):
    def test_the_library_takes_and_gives_tensors(self):
        torch.manual_seed(0)
        x, weight, library = torch.randn(4, 4), torch.randn(4, 4), torch.ops.tenon
        assert_close(library.linear(x, weight, activation="silu"), functional.silu(x @ weight.T))
        assert_close(library.sum(x, 1, keepdim=True), x.sum(1, keepdim=True))
        assert_close(library.cast(x, torch.bfloat16), x.bfloat16())
        assert_close(library.elementwise([x, weight], "x0 * x1"), x * weight)
        assert_close(library.split(x, [1, 3]), x.split([1, 3]))

    def test_a_number_may_stand_for_an_input(self):
        def numbers(x, factor):
            library = torch.ops.tenon
            choice = library.where(library.gt(x, 0), 1.0, 2.0)
            return library.mul(x, factor), library.sub(1, x, alpha=2), choice

        x = torch.tensor([2**-10, 0]).half()
        for function in (numbers, compiled(numbers)[0]):
            for factor in (1e5, 2e5, torch.tensor(3e5)):
                assert_close(function(x, factor), (x * factor, 1 - 2 * x, torch.tensor([1.0, 2])))

    def test_defaults_and_results_are_those_of_the_function(self):
        @tenon.torch.custom_op("tests::pair")
        def pair(
            x: tenon.Array, factor: float | None = 2.0, most: float = math.inf
        ) -> tuple[tenon.Array, tenon.Array]:
            return x if factor is None else x * factor, tenon.minimum(x, most)

        x = torch.arange(4.0)
        calls = lambda x: (pair(x), pair(x, None), pair(x, most=1))
        for function in (calls, compiled(calls)[0]):
            assert_close(function(x), ((x * 2, x), (x, x), (x * 2, x.clamp(max=1))))
        self.assertIsInstance(pair(x), tuple)

        def unclear(x: tenon.Array, most: float | None = math.inf) -> list[tenon.Array]: ...

        with self.assertRaisesRegex(TypeError, "default of 'most'"):
            tenon.torch.custom_op("tests::unclear")(unclear)

    def test_an_array_that_is_cached_while_tracing_holds_its_values(self):
        table = functools.cache(lambda size: tenon.arange(size) + 1)

        @tenon.torch.custom_op("tests::weigh")
        def weigh(x: tenon.Array, mistake: str = "") -> tenon.Array:
            if mistake == "divides":
                x = x // x
            weights = table(x.size)
            if mistake == "reads":
                x.tolist()
            return x * weights

        x = torch.ones(4, dtype=torch.int64)
        assert_close(compiled(lambda x: weigh(x))[0](x), x.cumsum(0))
        assert_close(weigh(x), x.cumsum(0))
        for size, mistake, cause in ((5, "reads", "recording"), (6, "divides", "on zeros")):
            x = torch.ones(size, dtype=torch.int64)
            self.assertRaisesRegex(tenon.Error, cause, weigh, x.to("meta"), mistake)
            assert_close(weigh(x), x.cumsum(0))
        # With nothing more to keep, it does not run, and so divides by no zero.
        self.assertEqual(weigh(x.to("meta"), "divides").shape, x.shape)

    def test_operators_pass_the_checks_of_pytorch(self):
        x = torch.arange(12.0).reshape(3, 4)
        torch.library.opcheck(scale, (x.T, 3.0))
        torch.library.opcheck(same, (x,))
        torch.library.opcheck(torch.ops.tenon.split.default, (x, [1, 2]))

    def check_compiled(self, device):
        x = torch.arange(12.0).reshape(3, 4)
        function, reports = compiled(lambda x: scale(scale(x.T), 1.5), device=device)
        assert_close(function(x), x.T * 3)
        self.assertEqual(reports[0].summary(), f"2 of 2 operations on {device}:0")

    def test_a_kernel_runs_in_a_compiled_graph(self):
        self.check_compiled("cpu")

    def test_a_kernel_follows_the_graph_to_another_device(self):
        self.check_compiled(lavapipe())

    def test_mistakes_are_named(self):
        with self.assertRaisesRegex(tenon.Error, "tenon::add needs .* one device.* cpu and meta"):
            torch.ops.tenon.add(torch.ones(2), torch.ones(2, device="meta"))
        with self.assertRaisesRegex(tenon.InvalidArgumentError, "matmul"):
            torch.ops.tenon.matmul(torch.ones(2, 3), torch.ones(2, 3))
        with self.assertRaisesRegex(TypeError, "annotate the result"):
            tenon.torch.custom_op("tests::bare")(lambda x: x)
