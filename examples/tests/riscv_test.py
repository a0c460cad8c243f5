"""examples/riscv_plugin, built against an installation."""

import shutil
import unittest

from outside import EXAMPLES, Installed, skip_without


class RiscV(Installed):
    def test_it_passes_the_gate_and_runs_the_library(self):
        plugins = self.build(EXAMPLES / "riscv_plugin")
        self.assert_passes("riscv", "gate", plugins)
        self.assert_runs_the_library("riscv", plugins)

        source = EXAMPLES / "tests/application/square.kernel.cpp"
        words = ("--kernel", "square", "--target", "riscv:rv64gc", "--emit", "asm", "-o", "-")
        self.assertIn("fmul.s", self.tenon("compile", source, *words, plugins=plugins))


if __name__ == "__main__":
    skip_without(shutil.which("qemu-riscv64"), "qemu-riscv64 (Debian's qemu-user)")
    unittest.main()
