import ast
import builtins
import copy
import json
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from fixtures import run_python, tenon


class Package(unittest.TestCase):
    def test_devices_are_those_of_the_command(self):
        listing = subprocess.check_output([sys.executable, "-m", "tenon", "devices", "--json"])
        fields = ("id", "name", "warp_size")
        self.assertEqual(
            [
                (*(getattr(each, field) for field in fields), each.capabilities)
                for each in tenon.devices()
            ],
            [
                (*map(each.get, fields), set(each["capabilities"]))
                for each in json.loads(listing)["devices"]
            ],
        )
        with self.assertRaisesRegex(tenon.Error, "unknown device 'acme'") as caught:
            tenon.Device("acme")
        self.assertEqual(caught.exception.status, "not_found")

    def test_a_device_can_be_pickled_and_copied(self):
        for device in (tenon.Device(), tenon.Device("check:warp32")):
            self.assertEqual(
                [pickle.loads(pickle.dumps(device)), copy.deepcopy(device)], [device] * 2
            )

    def test_a_star_import_hides_no_builtin(self):
        self.assertLessEqual({"Array", "float32", "matmul", "synchronize"}, set(tenon.__all__))
        self.assertEqual(set(tenon.__all__) & set(vars(builtins)), set())

    def test_the_extensions_methods_say_what_they_do(self):
        for owner in ("Device", "Stream", "Event", "Graph", "Module", "Kernel"):
            for name, member in vars(getattr(tenon, owner)).items():
                if not name.startswith("_"):
                    self.assertRegex(member.__doc__, r"[^.]\.$", f"{owner}.{name}")

    def test_conformance(self):
        device = tenon.Device()
        device.certify()
        self.assertEqual(device.certificate, "passed")
        report = tenon.conform(filter="memory.*")
        self.assertGreater(report["passed"], 0)
        self.assertEqual(report["failed"], 0)
        self.assertRaisesRegex(tenon.Error, "tier", tenon.conform, tier="most")

    def test_the_library_refuses_a_device_without_a_certificate(self):
        with tempfile.TemporaryDirectory() as cache:
            script = "import tenon; print(tenon.Device().certificate); tenon.zeros(1)"
            result = run_python(script, TENON_CACHE_DIR=cache, TENON_GATE="require")
        self.assertEqual(result.stdout, "None\n")
        self.assertIn("NotCertifiedError", result.stderr)

    def test_an_entry_point_brings_a_plugin_and_a_broken_one_hides_no_other(self):
        with tempfile.TemporaryDirectory() as folder:
            package, record = Path(folder, "acme"), Path(folder, "acme-1.dist-info")
            package.mkdir()
            record.mkdir()
            (record / "METADATA").write_text("Name: acme\nVersion: 1\n")
            (record / "entry_points.txt").write_text("[tenon.plugins]\nlost = nowhere\nacme = acme")
            built = next((tenon.prefix() / "lib/tenon/plugins").glob("libtenon_cpu.*"))
            shutil.copy(built, package)
            result = run_python(
                f"""
                import runpy, sys
                sys.path.append({folder!r})
                sys.argv[1:] = ["devices", "--json"]
                runpy.run_module("tenon", run_name="__main__")
                """
            )
        paths = [
            each["path"] for each in json.loads(result.stdout)["plugins"] if each["status"] == "ok"
        ]
        self.assertIn(str(package / built.name), paths)
        self.assertIn("'lost' is left out: there is no package nowhere", result.stderr)

    def test_the_manuals_examples_run(self):
        manual = (Path(__file__).resolve().parents[2] / "docs/python.md").read_text()
        blocks = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
        result = run_python("".join(blocks) + "print(set(data.tolist()))")
        self.assertEqual((result.stderr, result.stdout.splitlines()[-1:]), ("", ["{52.5}"]))

    def test_the_stub_lists_what_the_extension_has(self):
        def compare(node, real):
            stubs = {each.name: each for each in node.body if hasattr(each, "name")}
            names = {name for name in vars(real) if not name.startswith("__")}
            self.assertEqual({name for name in stubs if not name.startswith("__")}, names)
            for name, stub in stubs.items():
                if isinstance(stub, ast.ClassDef):
                    compare(stub, getattr(real, name))

        stub = Path(tenon.__file__).with_name("_native.pyi")
        compare(ast.parse(stub.read_text()), tenon._native)
