"""Tests whose judge is PyTorch, in f64. As a program, it runs those of one family.

TENON_TEST_EFFORT=full tries every variant on a slow device too, and tensors of 2^31 elements.
"""

import json
import os
import random
import subprocess
import sys
import unittest
import zlib
from functools import cache, wraps

import library
import numpy as np
import torch

TYPES = {
    "bool": torch.bool,
    **{f"i{bits}": getattr(torch, f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"u{bits}": getattr(torch, f"uint{bits}") for bits in (8, 16, 32, 64)},
    **{f"f{bits}": getattr(torch, f"float{bits}") for bits in (16, 32, 64)},
    "bf16": torch.bfloat16,
    **{
        f"f8_{f}": getattr(torch, f"float8_{f}") for f in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz")
    },
}
NAMES = {dtype: name for name, dtype in TYPES.items()}
FLOATS = ("f32", "bf16", "f16", "f64")
CHECKING, SOFTWARE = 1, 2  # Of tn_device_kind.
FULL_EFFORT = os.environ.get("TENON_TEST_EFFORT") == "full"


def to_array(tensor):
    flat = tensor.detach().contiguous().reshape(-1)
    bits = flat.as_strided(flat.shape, [1]).view(torch.uint8).numpy()
    return library.Array(NAMES[tensor.dtype], bits.view(f"u{flat.itemsize}").reshape(tensor.shape))


def to_tensor(array):
    if array.bits.size == 0:
        return torch.empty(array.bits.shape, dtype=TYPES[array.dtype])
    flat = torch.from_numpy(array.bits.reshape(-1).view(np.uint8))
    return flat.view(TYPES[array.dtype]).reshape(array.bits.shape)


def widened(value):
    is_float = isinstance(value, torch.Tensor) and value.is_floating_point()
    return value.double() if is_float else value


@cache
def device():
    """Its entry in `tenon devices --json`."""
    wanted = library.device_id()
    listing = subprocess.check_output([library.BUILD / "bin/tenon", "devices", "--json"])
    return next(each for each in json.loads(listing)["devices"] if each["id"] == wanted)


def is_slow_device():
    return library.LIBRARY.tn_device_describe(library.device())[0].kind in (CHECKING, SOFTWARE)


@cache
def flushes_subnormals():
    """The ABI lets a device take f32's subnormal numbers as zero."""
    tiny = to_array(torch.tensor([1e-20]))
    return not library.run("mul", [tiny, tiny])[0].bits.any()


class Case(unittest.TestCase):
    """Each test has a `rng` of its own, seeded by its name and by TENON_TEST_SEED."""

    def setUp(self):
        seed = zlib.crc32(f"{self.id()} {os.environ.get('TENON_TEST_SEED', '')}".encode())
        self.rng = random.Random(seed)
        torch.manual_seed(seed)
        self.turn = seed + zlib.crc32(library.device_id().encode())

    def each(self, variants):
        """All of `variants`, but only one on a slow device, where each device takes its own.

        Use it for whatever needs another kernel. It drops "f64" where the device lacks it.
        """
        variants = [v for v in variants if v != "f64" or "f64" in device()["capabilities"]]
        if FULL_EFFORT or not is_slow_device() or not variants:
            return variants
        self.turn += 1
        return [variants[self.turn % len(variants)]]

    def at_speed(self):
        """One turn of a loop, but none on a slow device: for what only large tensors reach."""
        return range(1 if FULL_EFFORT or not is_slow_device() else 0)

    def shape(self, least_rank=0, most_rank=4, elements=3000):
        """Extents of at least 1, in any proportion, with at most about that many elements."""
        extents = []
        for _ in range(self.rng.randint(least_rank, most_rank)):
            extents.append(round(max(elements, 1) ** self.rng.random()))
            elements /= extents[-1]
        self.rng.shuffle(extents)
        return extents

    def random(self, dtype, shape, scale=1):
        """Normal floats, small integers, or bools."""
        dtype = TYPES[dtype]
        if dtype.is_floating_point:
            return (torch.randn(shape, dtype=torch.float64) * scale).to(dtype)
        bound = 2 if dtype == torch.bool else 10 * scale
        return torch.randint(-bound if dtype.is_signed else 0, bound, tuple(shape)).to(dtype)

    def compute(self, operation, *inputs, **options):
        """The operation's output, or a list of several.

        `options` are its attributes, and those of `library.run`, whose placement is `mixed` here.
        """
        how = {"placement": "mixed", "random": self.rng}
        how |= {
            k: options.pop(k)
            for k in ("candidate", "placement", "outputs", "in_place")
            if k in options
        }
        arrays = [None if each is None else to_array(each) for each in inputs]
        results = library.run(operation, arrays, options, **how)
        tensors = [to_tensor(each) for each in results if each]
        return tensors[0] if len(tensors) == 1 else tensors

    def assert_close(self, actual, expected, ulps=2, scale=0):
        """Floats may be off by `ulps` roundings of the expected value, or of `scale` if larger.

        Those are f32's for a narrower type, which may be off by one rounding of its own as well.
        `scale` may be a tensor, such as the sum of the terms' magnitudes. NaN and infinities must
        match, and so must anything that is not a float.
        """
        context = getattr(library.run, "latest", "")
        self.assertEqual(actual.shape, expected.shape, context)
        if not actual.is_floating_point():
            self.assertEqual(actual.dtype, expected.dtype, context)
            wrong = torch.from_numpy(np.asarray(actual.numpy() != expected.numpy()))
        else:
            own, work = torch.finfo(actual.dtype), torch.finfo(torch.float32)
            work = own if actual.itemsize >= 4 else work
            got, exact, rounded = (
                actual.double(),
                expected.double(),
                expected.to(actual.dtype).double(),
            )
            size = exact.abs().nan_to_num(0, 0, 0)
            bound = (
                ulps * work.eps * torch.maximum(size, torch.as_tensor(scale).double() + work.tiny)
            )
            if ulps > 0 and actual.itemsize < 4:
                bound = bound + own.eps / 2 * size.clamp(min=own.tiny)
            same = (got == rounded) | (got.isnan() & rounded.isnan())
            wrong = ~(same | ((got - exact).abs() <= bound))
            if wrong.any() and ulps > 0 and actual.itemsize <= 4 and flushes_subnormals():
                wrong &= ~((got == 0) & (exact.abs() < work.tiny))
        if wrong.any():
            at = tuple(wrong.nonzero()[0].tolist())
            self.fail(
                f"{int(wrong.sum())} of {wrong.numel()} are wrong: at {at}, {actual[at].item()} "
                f"should be {expected[at].item()}\n{context}"
            )

    def check(self, operation, reference, *inputs, ulps=2, scale=0, **options):
        """Holds the operation against `reference(*inputs)`, which gets its floats as f64."""
        expected = reference(*map(widened, inputs))
        expected = [expected] if isinstance(expected, torch.Tensor) else list(expected)
        actual = self.compute(operation, *inputs, **{"outputs": len(expected), **options})
        pairs = zip([actual] if len(expected) == 1 else actual, expected, strict=True)
        for got, wanted in pairs:
            self.assert_close(got, wanted, ulps, scale)
        return actual

    def refuses(self, words, operation, *inputs, **options):
        """The call must fail as bad input, with `words` in its message."""
        with self.assertRaises(library.Refusal) as caught:
            self.compute(operation, *inputs, **options)
        self.assertEqual(caught.exception.status, library.INVALID_ARGUMENT, caught.exception)
        self.assertIn(words, str(caught.exception))


def huge(test):
    """Marks a test with tensors of more than 2^31 elements."""
    reason = "it takes gigabytes: set TENON_TEST_EFFORT=full, on a processor or a GPU"

    @wraps(test)
    def within_the_devices_limit(case):
        try:
            test(case)
        except library.Refusal as refusal:
            if "a buffer's limit" not in str(refusal):
                raise
            case.skipTest(str(refusal))

    return unittest.skipIf(not FULL_EFFORT or is_slow_device(), reason)(within_the_devices_limit)


def main(family, *options):
    torch.set_num_threads(1)
    library.device()
    folder = library.KERNELS / family / "tests"
    arguments = [family, "discover", "-s", str(folder), *options]
    result = unittest.main(module=None, argv=arguments, exit=False).result
    for test, reason in result.skipped:
        print(f"skipped {test.id()}: {reason}")
    return 0 if result.wasSuccessful() and result.testsRun > len(result.skipped) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
