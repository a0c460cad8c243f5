"""Builds projects outside the tree, against an installation that has been moved."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

BUILD = Path(os.environ["TENON_BUILD_DIR"])
EXAMPLES = Path(__file__).resolve().parents[1]


def skip_without(found, what):
    if not found:
        print(f"skipped: {what} is missing")
        sys.exit(77)


def run(*command, **environment):
    done = subprocess.run(
        command, env={**os.environ, **environment}, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise AssertionError(f"{command} gave {done.returncode}\n{done.stdout}\n{done.stderr}")
    return done.stdout


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        run("cmake", "--install", BUILD, "--prefix", cls.folder / "first")
        cls.prefix = (cls.folder / "first").rename(cls.folder / "moved here")

    def build(self, source, prefix=None):
        folder = tempfile.mkdtemp(dir=self.folder)
        options = (f"-DCMAKE_PREFIX_PATH={prefix or self.prefix}", "-DCMAKE_C_FLAGS=-Wall -Werror")
        run("cmake", "-GNinja", "-S", source, "-B", folder, *options)
        run("cmake", "--build", folder)
        return folder

    def tenon(self, *words, plugins=""):
        return run(
            self.prefix / "bin/tenon", *words, TENON_PLUGIN_PATH=plugins, TENON_GATE="require"
        )

    def assert_passes(self, device, tier, plugins):
        words = ("conform", "--device", device, "--tier", tier, "--timeout", "120", "--json")
        self.assertEqual(json.loads(self.tenon(*words, plugins=plugins))["verdict"], "pass")

    def assert_runs_the_library(self, device, plugins):
        random = np.random.default_rng(1)
        a, b, c = (self.folder / f"{name}.npy" for name in "abc")
        for operation, shape, reference in (
            ("matmul", (70, 51), np.matmul),
            ("add", (70,), np.add),
        ):
            # Small whole numbers, so that every order of summing gives the same.
            np.save(a, random.integers(-8, 8, (37, 70)).astype(np.float32))
            np.save(b, random.integers(-8, 8, shape).astype(np.float32))
            self.tenon("op", operation, a, b, "-o", c, "--device", device, plugins=plugins)
            np.testing.assert_array_equal(np.load(c), reference(np.load(a), np.load(b)))
