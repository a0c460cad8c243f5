import contextlib
import io
import struct
import tempfile
import unittest
from pathlib import Path

import numpy as np
from fixtures import kernels, run_python, tenon


class Kernels(unittest.TestCase):
    def test_a_kernel_gets_a_view_from_its_first_element(self):
        data = tenon.asarray(np.arange(8, dtype=np.float32))
        kernels()["scale<float>"](data[1:], data[5:], 10, np.int64(2), grid=2, block=1)
        self.assertEqual(data.tolist(), [0, 1, 2, 3, 4, 10, 20, 7])

    def test_values_take_their_parameters_types(self):
        out = tenon.empty(5)
        pair = struct.pack("if", 3, 0.25)
        kernels()["echo"](out, None, pair, 1.5, 255, True, grid=(1, 2), block=[1, 1, 3])
        self.assertEqual(out.tolist(), [3.25, 1.5, 255, 1, 23])

    def test_wrong_arguments_are_refused_by_name(self):
        x, scale, echo = tenon.empty(5), kernels()["scale<float>"], kernels()["echo"]
        for kind, cause, kernel, arguments in [
            (TypeError, "takes 4 arguments", scale, (x, x, 1)),
            (TypeError, "'size'.* cannot take float", scale, (x, x, 1, 1.5)),
            (OverflowError, "'size'.* cannot hold", scale, (x, x, 1, 2**31)),
            (TypeError, "'in'.* is .*ndarray", scale, (np.ones(1), x, 1, 1)),
            (ValueError, "out.*i32", scale, (x, tenon.empty(1, tenon.int32), 1, 1)),
            (ValueError, "check:warp32", scale, (x, x.to("check:warp32"), 1, 1)),
            (ValueError, "negative stride", scale, (x[::-1], x, 1, 1)),
            (TypeError, "'pair'.* has 8 bytes", echo, (x, None, b"abc", 1, 1, True)),
            (OverflowError, "'small'", echo, (x, None, bytes(8), 1, -1, True)),
        ]:
            self.assertRaisesRegex(kind, cause, kernel, *arguments, grid=1, block=1)
        self.assertRaisesRegex(ValueError, "extent of -1", scale, x, x, 1, 1, grid=-1, block=1)
        self.assertRaisesRegex(TypeError, "the block", scale, x, x, 1, 1, grid=1, block=(1,) * 4)

    def test_a_compilation_error_holds_the_log(self):
        module = tenon.Module("int broken = WORD;", name="mine.cpp", defines=["WORD=nowhere"])
        with self.assertRaisesRegex(tenon.CompilationError, "mine.cpp:1.*nowhere") as caught:
            module.kernel("any")
        self.assertEqual(caught.exception.status, "compilation")

    def test_a_module_takes_paths_and_a_dict_of_defines(self):
        source = '#include <tenon/device.hpp>\n#include "mine.hpp"\n'
        source += "TN_KERNEL void put(int* out) { *out = hundred + TENS * 10 + TRUTH; }"
        out = tenon.empty(1, tenon.int32)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "mine.hpp").write_text("constexpr int hundred = 100;")
            settings = {"defines": {"TENS": 2, "TRUTH": True}, "include_paths": [Path(folder)]}
            tenon.Module(source, **settings).kernel("put")(out, grid=1, block=1)
        self.assertEqual(out.item(), 121)
        self.assertRaisesRegex(TypeError, "'defines' must be", tenon.Module, "", defines="A=1")
        self.assertRaisesRegex(
            TypeError, "'include_paths' must", tenon.Module, "", include_paths=[1]
        )

    def test_a_failure_that_is_first_seen_at_exit_fails_the_process(self):
        result = run_python(
            """
            import atexit
            atexit.register(print, "last")
            from fixtures import *
            kernels()["greet"](-1, grid=1, block=1)
            """
        )
        self.assertEqual((result.returncode, result.stdout), (1, "hello -1\nlast\n"))
        # A GPU may be lost with its kernel, which is a plain `Error`.
        kind = "KernelError" if tenon.Device().id == "cpu:0" else "(Kernel)?Error"
        self.assertRegex(result.stderr, rf"(?s)^tenon\.{kind}: .*it is negative")

    def test_prints_reach_sys_stdout_even_before_a_failure(self):
        greet = kernels("cpu")["greet"]
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            greet(7, grid=1, block=1)
            tenon.synchronize()
            self.assertEqual(printed.getvalue(), "hello 7\n")
            greet(-1, grid=1, block=1)
            self.assertRaisesRegex(tenon.KernelError, "it is negative", tenon.synchronize)
        self.assertIn("hello -1\n", printed.getvalue())

    def test_work_that_is_queued_at_exit_still_prints(self):
        result = run_python("from fixtures import *; kernels()['greet'](3, grid=1, block=1)")
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "hello 3\n", ""))
