"""CUDA tensors, and the order of work between PyTorch's streams and Tenon's.

A producer's stream sleeps before it writes, so a consumer that does not wait for it reads too soon.
Each case runs twice before it counts, because compiling, loading and allocating may wait too.
"""

import copy
import functools
import os
import unittest

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.testing import assert_close

import tenon
import tenon.torch

PLACE, DEVICE = "cuda", "nvidia:0"
SIZE = 1024
CYCLES = 2 * 10**8  # About a tenth of a second.
SOURCE = """
#include <tenon/device.hpp>

TN_KERNEL void twice(const float* in, float* out) {
  out[tenon::global_idx().x] = 2 * in[tenon::global_idx().x];
}
"""


def setUpModule():
    # Streams that share one of the GPU's queues would be in order by accident.
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "32")
    if not torch.cuda.is_available() or torch.version.hip:
        print("skipped: CUDA tensors, since PyTorch finds no NVIDIA GPU")
        raise unittest.SkipTest("no NVIDIA GPU")


@functools.cache
def kernel(device):
    return tenon.Module(SOURCE, device).kernel("twice")


@tenon.torch.custom_op("cuda_tests::twice")
def twice(x: tenon.Array) -> tenon.Array:
    out = tenon.empty(x.shape, x.dtype, x.device)
    kernel(x.device)(x, out, grid=x.size // 64, block=64)
    return out


def compiled(function, **options):
    torch.compiler.reset()
    reports = []
    options["report"] = reports.append
    return torch.compile(function, backend="tenon", options=options), reports


class Ordering(unittest.TestCase):
    def rounds(self, *streams):
        """Gives new values, with each of PyTorch's `streams` current in turn, and one of Tenon's."""

        def values():
            for first, stream in enumerate(
                streams or (torch.cuda.default_stream(), torch.cuda.Stream())
            ):
                with torch.cuda.stream(stream), tenon.Stream(DEVICE):
                    for value in (1, 2, 3):
                        self.counts = value == 3
                        torch.cuda.synchronize()
                        yield float(3 * first + value)

        rounds = values()
        self.addCleanup(rounds.close)
        return rounds

    def delay(self, stream=None):
        """Holds up Tenon's `stream`, or else PyTorch's current one."""
        with torch.cuda.stream(stream and torch.cuda.ExternalStream(stream.native)):
            torch.cuda._sleep(CYCLES)
            self.awake = torch.cuda.Event()
            self.awake.record()

    def assert_host_did_not_wait(self):
        self.assertFalse(self.counts and self.awake.query(), "the host waited")

    def assert_all(self, values, expected):
        self.assertEqual(set(values.tolist()), {expected})

    def test_without_ordering_a_reader_comes_too_soon(self):
        """Or else the other cases could not fail."""
        tensor = torch.zeros(SIZE, device=PLACE)
        array, was_stale = tenon.from_dlpack(tensor), []
        for value in self.rounds():
            self.delay()
            tensor.fill_(value)
            was_stale.append(set((-array).tolist()) == {1 - value})
        self.assertTrue(any(was_stale), "the streams never ran side by side")

    def test_an_import_follows_pytorchs_stream(self):
        tensor = torch.zeros(SIZE, device=PLACE)
        for value in self.rounds():
            self.delay()
            array = tenon.from_dlpack(tensor.fill_(value))
            result = -array
            self.assert_host_did_not_wait()
            self.assertEqual(array.data_ptr(), tensor.data_ptr())
            self.assert_all(result, -value)

    def test_an_export_follows_tenons_stream(self):
        array = tenon.asarray([0.0] * SIZE, device=DEVICE)
        for value in self.rounds():
            source = tenon.asarray([value] * SIZE)
            self.delay(tenon.current_stream())
            tensor = torch.from_dlpack(tenon.neg(source, out=array))
            result = -tensor
            if torch.cuda.current_stream() == torch.cuda.default_stream():
                self.assert_host_did_not_wait()
            self.assertEqual(tensor.data_ptr(), array.data_ptr())
            self.assert_all(result, value)

    def test_pytorch_does_not_reuse_what_tenon_has_yet_to_read(self):
        for value in self.rounds():
            self.delay(tenon.current_stream())
            result = -tenon.from_dlpack(torch.full([SIZE], value, device=PLACE))
            others = [torch.zeros(SIZE, device=PLACE) for _ in range(8)]
            self.assert_host_did_not_wait()
            self.assert_all(result, -value)
            del others

    def test_tenon_does_not_reuse_what_the_default_stream_has_yet_to_read(self):
        for value in self.rounds(torch.cuda.default_stream()):
            array = tenon.full(SIZE, value)
            self.delay()
            result = -torch.from_dlpack(array)
            del array
            others = [tenon.zeros(SIZE) for _ in range(8)]
            self.assert_all(result, -value)
            del others

    def check_on_pytorchs_stream(self, function, factor):
        tensor = torch.zeros(SIZE, device=PLACE)
        for value in self.rounds():
            self.delay()
            result = -function(tensor.fill_(value))
            self.assert_host_did_not_wait()
            self.assert_all(result, -factor * value)

    def test_a_library_operator_keeps_to_pytorchs_stream(self):
        self.check_on_pytorchs_stream(torch.ops.tenon.neg, -1)

    def test_a_users_kernel_keeps_to_pytorchs_stream(self):
        self.check_on_pytorchs_stream(lambda x: twice(twice(x)), 4)

    def test_a_compiled_graph_keeps_to_pytorchs_stream(self):
        function, reports = compiled(lambda x: twice(torch.trunc(x * 3) * 5))
        self.check_on_pytorchs_stream(function, 30)
        self.assertRegex(reports[-1].summary(), f"^3 of 4 operations on {DEVICE}; .*trunc")


class Tensors(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)
        self.enterContext(torch.no_grad())

    def test_any_type_and_layout_is_shared(self):
        for dtype in (torch.bool, torch.int64, torch.bfloat16, torch.float8_e4m3fn):
            whole = torch.arange(12).to(dtype).to(PLACE).reshape(3, 4)
            for tensor in (whole.T[1:], whole[1, 1], whole[:0], whole.new_empty(0)):
                array = tenon.from_dlpack(tensor)
                self.assertEqual((array.device.id, array.tolist()), (DEVICE, tensor.tolist()))
                self.assertEqual(torch.from_dlpack(array).tolist(), tensor.tolist())
        self.assertEqual(tenon.from_dlpack(torch.ones(2).pin_memory()).device.id, "cpu:0")

    def test_a_network_runs_wholly_on_tenon(self):
        nn = torch.nn
        layers = [nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()]
        layers += [nn.Linear(16 * 49, 64), nn.GELU(), nn.LayerNorm(64), nn.Softmax(1)]
        model, x = nn.Sequential(*layers).eval(), torch.randn(4, 3, 16, 16)
        function, reports = compiled(copy.deepcopy(model).to(PLACE))
        assert_close(function(x.to(PLACE)).cpu(), model(x), rtol=1e-4, atol=1e-5)
        self.assertEqual(dict(reports[-1].left), {})

    def test_each_kind_of_attention_runs_on_tenon(self):
        inputs = torch.randn(3, 2, 4, 128, 64, device=PLACE).bfloat16()
        bias = torch.randn(128, 128, device=PLACE).bfloat16()
        for kind, settings in [
            (SDPBackend.FLASH_ATTENTION, {"is_causal": True}),
            (SDPBackend.EFFICIENT_ATTENTION, {"attn_mask": bias, "scale": 0.1}),
            (SDPBackend.CUDNN_ATTENTION, {"is_causal": True, "scale": 0.1}),
        ]:
            attend = functools.partial(functional.scaled_dot_product_attention, **settings)
            with self.subTest(kind), sdpa_kernel(kind):
                function, reports = compiled(lambda x, attend=attend: attend(x[0], x[1], x[2]))
                assert_close(function(inputs), attend(*inputs), rtol=2e-2, atol=2e-2)
                self.assertEqual(dict(reports[-1].left), {})

    def test_gradients_come_from_autograds_own_thread(self):
        weight = torch.randn(8, 8, device=PLACE, requires_grad=True)
        loss = lambda x: (x @ x).tanh().sum()
        with torch.enable_grad(), torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda.synchronize()
            results = [
                torch.autograd.grad(each(weight), weight) for each in (compiled(loss)[0], loss)
            ]
            assert_close(*results, rtol=1e-4, atol=1e-4)

    def test_an_array_that_is_cached_while_tracing_holds_its_values(self):
        table = functools.cache(lambda device: tenon.arange(4.0, device=device))

        @tenon.torch.custom_op("cuda_tests::weigh")
        def weigh(x: tenon.Array) -> tenon.Array:
            return x * table(x.device)

        x = torch.ones(4, device=PLACE)
        self.assertEqual(compiled(lambda x: weigh(x))[0](x).tolist(), [0, 1, 2, 3])

    def test_a_call_keeps_none_of_pytorchs_memory(self):
        function, _ = compiled(lambda x: x * 2)
        function(torch.ones(SIZE, device=PLACE))
        before = torch.cuda.memory_allocated()
        torch.cuda._sleep(CYCLES)
        for _ in range(4):
            function(torch.ones(SIZE, device=PLACE))
        self.assertLessEqual(torch.cuda.memory_allocated(), before)

    def test_mistakes_are_named(self):
        x = torch.ones(SIZE, device=PLACE)
        with self.assertRaisesRegex(tenon.Error, "one device, and has cpu and cuda:0"):
            torch.ops.tenon.add(x, x.cpu())
        with self.assertRaisesRegex(tenon.Error, "is cpu:0, and the tensors are on cuda:0"):
            compiled(lambda x: x * 2, device="cpu")[0](x)
        with tenon.Graph(DEVICE):
            self.assertRaisesRegex(tenon.Error, "only its own stream", twice, x)
        with torch.cuda.graph(torch.cuda.CUDAGraph()):
            x.neg_()
            self.assertRaisesRegex(tenon.Error, "cannot capture", twice, x)
