"""Every mapped operation, on PyTorch's own OpInfo samples, against eager mode."""

import itertools
import unittest
import warnings

import torch
from compiling import IS_FULL
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

from tenon.torch._decompositions import DECOMPOSITIONS
from tenon.torch._formulas import FORMULAS
from tenon.torch._lowerings import LOWERINGS
from tenon.torch._program import Program

aten = torch.ops.aten
MAPPED = {str(each) for each in [*FORMULAS, *LOWERINGS] if each.namespace == "aten"}
GPU_ATTENTION = {each for each in MAPPED if each.endswith("_attention.default")}
INFOS = {info.full_name: info for info in op_db}

# The OpInfo of an overload has the overload's name, unless it is listed here.
INFO_NAMES = {
    "_log_softmax": "log_softmax",
    "_scaled_dot_product_flash_attention_for_cpu": "nn.functional.scaled_dot_product_attention",
    "_softmax": "softmax",
    "_to_copy": "bfloat16",
    "avg_pool2d": "nn.functional.avg_pool2d",
    "convolution": "nn.functional.conv2d nn.functional.conv_transpose1d",
    "div": "div.no_rounding_mode",
    "embedding": "nn.functional.embedding",
    "gelu": "nn.functional.gelu",
    "hardtanh": "nn.functional.hardtanh",
    "index": "__getitem__",
    "leaky_relu": "nn.functional.leaky_relu",
    "lift_fresh_copy": "clone",
    "max_pool2d_with_indices": "nn.functional.max_pool2d",
    "native_group_norm": "nn.functional.group_norm",
    "native_layer_norm": "nn.functional.layer_norm",
    "relu": "nn.functional.relu",
    "silu": "nn.functional.silu",
}

# Overloads that no sample calls get a sample's first tensor.
CALLS = {
    "aten.pow.Scalar": lambda x: aten.pow.Scalar(2, x),
    "aten.pow.Tensor_Scalar": lambda x: [
        x**n for n in ((-0.5, 0.5, 2, 3, 1.5) if IS_FULL else [3])
    ],
    "aten.clamp.default": lambda x: x.clamp(-1, 2),
    "aten.lift_fresh_copy.default": lambda x: torch.tensor([1, 2], dtype=x.dtype),
    "aten.masked_fill.Scalar": lambda x: x.masked_fill(x > 0, 2),
}

# Beside "not mapped", what the back end may say of a sample that it leaves to PyTorch.
REFUSALS = {
    "arange": "must be a 64-bit integer|must be i64 of shape|is a bool",
    "avg_pool2d": "is i64",
    "convolution": "is i64",
    "gather": "'index' must be i32 or i64",
    "index": "are not neighbours|of a known shape",
    "native_group_norm": "'eps' must be at least 0",
    "native_layer_norm": "'eps' must be at least 0",
}

TYPES = [torch.float32, torch.int64]
TYPES += [torch.bfloat16, torch.bool] if IS_FULL else []


def call_of(overload, info, sample):
    """A function of tensors alone, and the sample's tensors."""
    if overload in CALLS:
        return CALLS[overload], [sample.input]
    if overload.endswith(".Scalar"):
        return lambda x: getattr(aten, overload.split(".")[1]).Scalar(x, 2), [sample.input]
    leaves, structure = tree_flatten(((sample.input, *sample.args), sample.kwargs))

    def call(*tensors):
        rest = iter(tensors)
        filled = [next(rest) if torch.is_tensor(leaf) else leaf for leaf in leaves]
        positional, named = tree_unflatten(filled, structure)
        return info.op(*positional, **named)

    return call, [leaf.detach() for leaf in leaves if torch.is_tensor(leaf)]


def calls_of(function, tensors):
    """The names of the overloads that eager mode calls."""
    called = set()

    class Recorder(torch.utils._python_dispatch.TorchDispatchMode):
        def __torch_dispatch__(self, overload, _, positional=(), named=None):
            called.add(str(overload))
            return overload(*positional, **named or {})

    with Recorder():
        function(*[each.clone() for each in tensors])
    return called


def samples_of(info, dtype):
    """All of them or, to be quick, the largest first."""
    torch.manual_seed(0)
    samples = [x for x in info.sample_inputs("cpu", dtype) if not x.kwargs.get("dropout_p")]
    samples = [x for x in samples if "max_norm" not in x.kwargs]  # It writes its input.
    if IS_FULL:
        return samples[:: 1 + len(samples) // 200]
    size = lambda x: sum(each.numel() for each in tree_leaves(x.input) if torch.is_tensor(each))
    return sorted(samples, key=size, reverse=True)


class Samples(unittest.TestCase):
    def check(self, function, tensors):
        """Gives the overloads that ran on Tenon."""
        flat = lambda *given: tree_leaves(function(*given))
        traced = make_fx(torch.func.functionalize(flat), DECOMPOSITIONS, "fake")(*tensors)
        program = Program(traced, None)
        for ours, theirs in zip(program.run(tensors), flat(*tensors), strict=True):
            # Eager mode rounds some of its partial sums to bf16.
            types = {each.dtype for each in (theirs, *tensors)}
            error = 4e-2 if torch.bfloat16 in types else 2e-5
            scale = theirs.double().nan_to_num(0, 0, 0).abs().mean().nan_to_num(0).item()
            bounds = {"rtol": error, "atol": error * min(max(scale, 1), 100)}
            bounds = bounds if theirs.is_floating_point() else {}
            torch.testing.assert_close(ours, theirs, equal_nan=True, **bounds)
        steps = program.report(None)._steps
        for step in steps:
            if step.reason and not step.reason.startswith("not mapped"):
                self.assertRegex(step.reason, REFUSALS.get(step.operations[0].split(".")[1], "^$"))
        return {name for step in steps if not step.reason for name in step.operations}

    def check_info(self, overload, info):
        """Gives how many samples ran the overload on Tenon."""
        count = 0
        for dtype in (each for each in TYPES if info.supports_dtype(each, "cpu")):
            for sample in samples_of(info, dtype):
                function, tensors = call_of(overload, info, sample)
                if overload in CALLS or overload in calls_of(function, tensors):
                    with self.subTest(overload=overload, dtype=dtype, sample=sample.summary()):
                        count += overload in self.check(function, tensors)
                    if count and not IS_FULL:
                        return count
        return count

    def check_gpu_attention(self, operation, tensors, is_causal):
        """`tensors` may end with a bias."""
        settings = {"is_causal": is_causal, "scale": 0.3}

        def call(query, key, value, *bias):
            extras = [] if "flash" in str(operation) else [bias[0] if bias else None, False]
            return [operation(query, key, value, *extras, **settings)[0]]

        (ours,) = Program(make_fx(call, tracing_mode="fake")(*tensors), None).run(tensors)
        theirs = torch.nn.functional.scaled_dot_product_attention(*tensors, **settings)
        torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-4)

    def test_the_attention_of_a_gpu(self):
        """The CPU has none of these kernels, but can trace them, and run what they are mapped to."""
        samples = samples_of(INFOS["nn.functional.scaled_dot_product_attention"], torch.float32)
        samples = [x for x in samples if x.input.ndim == 4 and not x.kwargs.get("enable_gqa")]
        self.assertTrue(samples and GPU_ATTENTION)
        for overload, sample in itertools.product(GPU_ATTENTION, samples[: None if IS_FULL else 1]):
            operation = getattr(aten, overload.split(".")[1])
            query, key, value = (each.detach() for each in (sample.input, *sample.args))
            self.check_gpu_attention(operation, [key + 1, key, value], is_causal=True)
            bias = [] if "flash" in overload else [torch.randn(*query.shape[:3], key.shape[2])]
            self.check_gpu_attention(operation, [query, key, value, *bias], is_causal=False)


def add_test(overload):
    name = overload.split(".")[1]

    def test(self):
        warnings.simplefilter("ignore")
        for info in INFO_NAMES.get(name, name).split():
            self.assertGreater(self.check_info(overload, INFOS[info]), 0, "no sample ran it")

    setattr(Samples, f"test_{overload.replace('.', '_')}", test)


for each in MAPPED - GPU_ATTENTION:
    add_test(each)
