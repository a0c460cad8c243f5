"""Builds the wheel from pyproject.toml, and uses it in a new virtual environment."""

import importlib.util
import json
import os
import re
import shutil
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

from outside import BUILD, run, skip_without

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
TRITON = ROOT / ".tools/triton"
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")
OFFLINE = ("--no-index", "--no-deps")
# It names a precompiled header, and changes with the options that built the compiler.
DIGEST = re.compile("[0-9a-f]{32}")
SQUARE = "[[7.0, 10.0], [15.0, 22.0]]"

VENDORS_PROJECT = """
[build-system]
requires = ["scikit-build-core"]
build-backend = "scikit_build_core.build"

[project]
name = "tenon-acme"
version = "1"

[project.entry-points."tenon.plugins"]
acme = "tenon_acme"
"""


def build_wheel(source, folder, **definitions):
    options = [f"-Ccmake.define.{name}={value}" for name, value in definitions.items()]
    run(*PIP, "wheel", *OFFLINE, "--no-build-isolation", *options, "-w", folder, source)
    (wheel,) = folder.iterdir()
    return wheel


def folder_of(package):
    return Path(importlib.util.find_spec(package).origin).parent


class Wheel(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp()).resolve()
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        os.chdir(cls.folder)
        os.environ.pop("PYTHONPATH")
        os.environ["TENON_CACHE_DIR"] = str(cls.folder / "cache")
        launcher = HERE / "reuse_object.py"
        cls.wheel = build_wheel(
            ROOT,
            cls.folder / "wheel",
            CMAKE_C_COMPILER_LAUNCHER=launcher,
            CMAKE_CXX_COMPILER_LAUNCHER=launcher,
        )

        cls.environment = cls.folder / "new environment"
        cls.python = cls.environment / "bin/python"
        run(sys.executable, "-m", "venv", "--without-pip", cls.environment)
        cls.install(cls.wheel)
        (cls.packages,) = cls.environment.glob("lib/python*/site-packages")
        for dependency in ("numpy", "ml_dtypes"):
            (cls.packages / dependency).symlink_to(folder_of(dependency))

    @classmethod
    def install(cls, wheel):
        run(*PIP, "--python", cls.python, "install", *OFFLINE, wheel)

    def tenon(self, *words):
        return run(self.environment / "bin/tenon", *words)

    def evaluate(self, expression, **environment):
        return run(self.python, "-c", f"import tenon; print({expression})", **environment).strip()

    def assert_certifies_and_multiplies(self, device):
        report = json.loads(self.tenon("conform", "--device", device, "--json"))
        self.assertEqual(report["verdict"], "pass")
        square = "((x := tenon.asarray([[1.0, 2.0], [3.0, 4.0]])) @ x).tolist()"
        self.assertEqual(self.evaluate(square, TENON_DEVICE=device, TENON_GATE="require"), SQUARE)

    def test_it_certifies_a_device_and_multiplies(self):
        self.assertEqual(self.evaluate("tenon.prefix()"), str(self.packages / "tenon"))
        self.assert_certifies_and_multiplies("cpu")

    def test_it_holds_what_an_installation_and_the_package_do(self):
        def files(folder):
            return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}

        installation = self.folder / "installation"
        run("cmake", "--install", BUILD, "--prefix", installation)
        expected = files(installation) | files(ROOT / "python/tenon") | {"_native.abi3.so"}
        # A wheel holds no links, so it has each library under its soname, and no use for `-l`.
        links = {f"lib/{path.name}" for path in installation.glob("lib/*.so*")}
        expected -= links - {name for name in links if name.endswith(".so.1")}
        expected = {name for name in expected if not name.endswith((".pc", ".pyc"))}
        with zipfile.ZipFile(self.wheel) as archive:
            names = {name for name in archive.namelist() if ".dist-info/" not in name}
        self.assertCountEqual(
            [DIGEST.sub("*", name) for name in names],
            [DIGEST.sub("*", f"tenon/{name}") for name in expected],
        )
        self.assertIn("-cp312-abi3-", self.wheel.name)

    def test_a_vendors_wheel_builds_against_it_and_is_found(self):
        project = self.folder / "acme"
        self.tenon("new-plugin", "acme", project)
        (project / "pyproject.toml").write_text(VENDORS_PROJECT)
        with (project / "CMakeLists.txt").open("a") as file:
            file.write("install(TARGETS tenon_acme DESTINATION tenon_acme)\n")
        prefix = self.evaluate("tenon.prefix()")
        self.install(build_wheel(project, self.folder / "acme_wheel", CMAKE_PREFIX_PATH=prefix))
        self.assert_certifies_and_multiplies("acme")

    def test_it_shares_a_process_with_pytorch_and_triton_in_either_order(self):
        path = f"{TRITON}:{folder_of('torch').parent}"
        for order in (("tenon", "torch", "triton"), ("triton", "torch", "tenon")):
            with self.subTest(order):
                script = (self.python, HERE / "beside_pytorch.py", *order)
                output = run(*script, PYTHONPATH=path, TRITON_HOME=self.folder)
                negated = "[[-1.0, -2.0], [-3.0, -4.0]]"
                self.assertEqual(output.splitlines(), ["True", negated, negated, SQUARE])


if __name__ == "__main__":
    for module in ("scikit_build_core", "nanobind", "ml_dtypes", "torch"):
        skip_without(importlib.util.find_spec(module), f"{module} (of scripts/test --all)")
    skip_without(TRITON.is_dir(), "Triton (of scripts/test --all)")
    skip_without("VK_DRIVER_FILES" in os.environ, "lavapipe")
    unittest.main()
