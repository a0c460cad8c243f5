"""NVIDIA's own assembler accepts what Tenon compiles, and keeps it in registers."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TENON = Path(os.environ["TENON_BUILD_DIR"], "bin", "tenon")
SOURCE = Path(__file__).with_name("every_intrinsic.kernel.cpp")


class Ptxas(unittest.TestCase):
    def assemble(self, arch, kernel):
        """The assembler's report."""
        known = subprocess.run(["ptxas", "--help"], capture_output=True, text=True, check=True)
        if f"'{arch}'" not in known.stdout:
            self.skipTest(f"this ptxas predates {arch}")
        with tempfile.TemporaryDirectory() as folder:
            ptx = Path(folder, "kernel.ptx")
            request = ["--kernel", kernel, "--target", f"nvidia:{arch}", "--emit", "binary"]
            subprocess.run([TENON, "compile", SOURCE, *request, "-o", ptx], check=True)
            options = [f"--gpu-name={arch}", "--verbose", "--warning-as-error"]
            result = subprocess.run(
                ["ptxas", *options, ptx, "-o", ptx.with_suffix(".cubin")],
                capture_output=True,
                text=True,
                check=False,
            )
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout + result.stderr

    def test_every_intrinsic_assembles_for_each_generation(self):
        for arch in ["sm_80", "sm_89", "sm_90a", "sm_100a", "sm_121"]:
            with self.subTest(arch):
                self.assertIn(" 0 bytes stack frame", self.assemble(arch, "every_intrinsic"))

    def test_a_large_reference_parameter_is_not_copied(self):
        self.assertIn(" 0 bytes stack frame", self.assemble("sm_80", "look_up"))

    def test_ordered_atomics_and_prints_assemble_for_the_oldest_chip(self):
        for kernel in ["publish", "greet"]:
            with self.subTest(kernel):
                self.assertIn("registers", self.assemble("sm_80", kernel))


if __name__ == "__main__":
    if shutil.which("ptxas") is None:
        print("skipped: ptxas, from the CUDA toolkit, is not on the PATH")
        sys.exit(77)
    unittest.main(verbosity=2)
