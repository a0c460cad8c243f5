"""Builds libtenon, the cpu plugin and the kernel examples for AArch64, and runs them under QEMU.

The commands are this build's own, with another target. Kernels come from the host's tenon-compile.
"""

import json
import os
import re
import shlex
import shutil
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from outside import BUILD, run, skip_without

SYSROOT = Path("/usr/aarch64-linux-gnu")
CLANG = ["clang++-22", "--target=aarch64-linux-gnu"]
LAUNCHER = ["ccache"] if shutil.which("ccache") else []

LIBRARIES = {
    "lib/libtenon.so": ["tenon", "tenon_print_decoder", "tenon_protocol", "tenon_support"],
    "lib/tenon/plugins/libtenon_cpu.so": ["tenon_cpu", "tenon_cpu_driver"],
}
# All but the last check their own results.
PROGRAMS = ["vector_add", "mandelbrot", "block_reduction", "tiled_matmul", "printing"]


def compile_targets(targets, folder):
    """Gives the object files of each."""
    objects = {target: [] for target in targets}
    commands = []
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])[1:]
        target = re.search(r"CMakeFiles/([^/]+)\.dir/", words[words.index("-o") + 1])[1]
        if target not in objects:
            continue
        objects[target].append(folder / f"{len(commands)}.o")
        words[words.index("-o") + 1] = objects[target][-1]
        language = "-xc" if entry["file"].endswith(".c") else "-xc++"
        commands.append([*LAUNCHER, *CLANG, language, *words, "-O0"])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda command: run(*command), commands))
    return objects


def build(prefix):
    objects = compile_targets(PROGRAMS + [t for ts in LIBRARIES.values() for t in ts], prefix)
    link = [*CLANG, "-fuse-ld=lld"]
    for library, targets in LIBRARIES.items():
        (prefix / library).parent.mkdir(parents=True, exist_ok=True)
        parts = [file for target in targets for file in objects[target]]
        run(*link, "-shared", "-Wl,-z,defs", *parts, "-o", prefix / library)
    for program in PROGRAMS:
        run(*link, *objects[program], prefix / "lib/libtenon.so", "-o", prefix / program)
    (prefix / "bin").symlink_to(BUILD / "bin")
    (prefix / "share").symlink_to(BUILD / "share")


class AArch64(unittest.TestCase):
    def test_the_examples_run(self):
        prefix = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, prefix)
        build(prefix)
        for program in PROGRAMS:
            with self.subTest(program):
                output = run("qemu-aarch64", "-L", SYSROOT, prefix / program, TENON_DEVICE="cpu")
                if program == "printing":
                    self.assertIn("thread 1 of 2 holds 2.50\n", output)
                    self.assertIn("42 2.5 0.100098 1267650600228229401496703205376 true\n", output)
                    self.assertIn("thread (4, 0, 0): found -5", output)
                print(f"{program}: {output.splitlines()[-1]}")


if __name__ == "__main__":
    skip_without(shutil.which("qemu-aarch64"), "qemu-aarch64 (Debian's qemu-user)")
    skip_without(shutil.which(CLANG[0]), CLANG[0])
    skip_without(list(SYSROOT.glob("include/c++/*")), "Debian's libstdc++-12-dev-arm64-cross")
    unittest.main()
