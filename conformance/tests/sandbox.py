"""Runs Tenon's programs against the faulty test double, with certificates of each test's own."""

import ctypes
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["TENON_BUILD_DIR"])
TENON = BUILD / "bin/tenon"
PROBE = BUILD / "tests/gate_probe"
DOUBLE = "faulty_double"
DOUBLE_FILE = BUILD / "tests/faulty_double/libtenon_faulty_double.so"


def defects():
    """Each of the double's defects, with the case that must catch it."""
    listing = ctypes.CDLL(str(DOUBLE_FILE)).tn_faulty_double_variants
    listing.restype = ctypes.c_char_p
    rows = (line.split() for line in listing().decode().splitlines())
    return dict(row for row in rows if len(row) == 2)


def names_with(report, status):
    return [case["name"] for case in report["cases"] if case["status"] == status]


class Sandbox(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.cache = self.folder / "cache"
        self.cache.mkdir()
        # Compiled kernels are shared with the other tests, or this would take many minutes.
        for kind in ("kernel", "precompiled-header"):
            shared = Path(os.environ["TENON_CACHE_DIR"]).resolve() / kind
            shared.mkdir(parents=True, exist_ok=True)
            (self.cache / kind).symlink_to(shared)
        self.environment = {
            **os.environ,
            "TENON_CACHE_DIR": str(self.cache),
            "TENON_PLUGIN_PATH": str(DOUBLE_FILE.parent),
            "TENON_GATE": "",
        }

    def start(self, variant, *command, **settings):
        return subprocess.Popen(
            command,
            env={**self.environment, "TENON_FAULTY_DOUBLE": variant, **settings},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def call(self, variant, *command, **settings):
        with self.start(variant, *command, **settings) as process:
            output, errors = process.communicate()
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def conform(self, variant, *options, program=TENON, **settings):
        """The JSON report, with the exit status added under `exit`."""
        command = (program, "conform", "--device", DOUBLE, "--json", *options)
        result = self.call(variant, *command, **settings)
        self.assertTrue(result.stdout, result.stderr)
        return {**json.loads(result.stdout), "exit": result.returncode}

    def probe(self, variant, *actions, **settings):
        return self.call(variant, PROBE, DOUBLE, *actions, **settings)

    def add(self, variant, **settings):
        """Has the kernel library add two arrays, and checks the sum if there is one."""
        import numpy

        operand, total = self.folder / "operand.npy", self.folder / "total.npy"
        total.unlink(missing_ok=True)
        numpy.save(operand, numpy.arange(5, dtype="float32"))
        command = (
            TENON,
            "op",
            "add",
            operand,
            operand,
            "-o",
            total,
            "--device",
            DOUBLE,
        )
        result = self.call(variant, *command, **settings)
        self.assertEqual(total.exists(), result.returncode == 0, result.stderr)
        if total.exists():
            self.assertEqual(numpy.load(total).tolist(), [0, 2, 4, 6, 8])
        return result

    def certificates(self):
        return [path for path in self.cache.glob("certificate/*") if path.suffix != ".lock"]
