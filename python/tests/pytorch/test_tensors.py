import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import torch

import tenon

ROOT = Path(__file__).resolve().parents[3]


class Tensors(unittest.TestCase):
    def test_tensors_are_shared_both_ways(self):
        for name in ["bool", "uint8", "int64", "float16", "bfloat16", "float8_e4m3fn"]:
            tensor = torch.arange(12).to(getattr(torch, name)).reshape(3, 4).T[1:]
            array = tenon.from_dlpack(tensor)
            self.assertEqual((array.dtype.name, array.tolist()), (name, tensor.tolist()))
            back = torch.from_dlpack(array)
            self.assertEqual(
                (back.data_ptr(), back.stride(), back.dtype),
                (tensor.data_ptr(), tensor.stride(), tensor.dtype),
            )

    def test_a_reversed_view_is_copied(self):
        array = tenon.arange(4)[::-1]
        self.assertEqual(torch.from_dlpack(array).tolist(), [3, 2, 1, 0])
        self.assertEqual(torch.from_dlpack(array[:1]).tolist(), [3])

    def test_pytorchs_types_are_understood(self):
        self.assertIs(tenon.zeros(2, torch.bfloat16).dtype, tenon.bfloat16)
        self.assertRaisesRegex(TypeError, "type torch.complex64", tenon.zeros, 2, torch.complex64)

    def test_an_operation_writes_into_a_tensor_and_asarray_copies(self):
        tensor = torch.tensor([1.0, 2.0])
        copy, shared = tenon.asarray(tensor), tenon.from_dlpack(tensor)
        shared += copy
        tenon.synchronize()
        self.assertEqual((tensor.tolist(), copy.tolist()), ([2, 4], [1, 2]))

    def test_two_ranks_run_the_example_and_fill_one_cache(self):
        torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
        torchrun += ["--standalone", "--local-addr=127.0.0.1"]
        example = [ROOT / "examples/tensor_parallel/tensor_parallel.py", "--device=cpu:rank"]
        with tempfile.TemporaryDirectory() as cache:
            environment = os.environ | {"TENON_CACHE_DIR": cache, "GLOO_SOCKET_IFNAME": "lo"}
            printed = subprocess.check_output(torchrun + example, env=environment, text=True)
        self.assertEqual(
            sorted(printed.splitlines()),
            [f"rank {rank} of 2, on cpu:0: the sum matches the whole layer" for rank in (0, 1)],
        )
