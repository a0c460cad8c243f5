"""The installation, its CMake package, and the plugin that `tenon new-plugin` writes."""

import json
import unittest
from pathlib import Path

from outside import BUILD, EXAMPLES, Installed, run


class Installation(Installed):
    def test_it_has_every_plugin_and_nothing_of_the_tests(self):
        plugins = json.loads(self.tenon("devices", "--json"))["plugins"]
        self.assertEqual(
            {Path(plugin["path"]) for plugin in plugins if plugin["status"] != "rejected"},
            {self.prefix / path.relative_to(BUILD) for path in BUILD.glob("lib/**/plugins/lib*")},
        )
        for_tests = {path.name for path in BUILD.glob("tests/**/*.so*")}
        for_tests |= {path.name for path in BUILD.glob("tests/*") if path.is_file()}
        installed = {path.name for path in self.prefix.glob("[bl]i[nb]/**/*")}
        self.assertIn("libtenon_troubled.so", for_tests)
        # One double takes the name of a real plugin.
        self.assertLessEqual(installed & for_tests, {"libtenon_cpu.so"})

    def test_its_package_names_no_path_of_the_build(self):
        files = list(self.prefix.glob("lib/cmake/Tenon/*"))
        self.assertTrue(files)
        for file in files:
            self.assertNotIn(str(EXAMPLES.parent), file.read_text())

    def test_an_application_builds_against_it_and_against_the_build_folder(self):
        for prefix in (self.prefix, BUILD):
            folder = self.build(EXAMPLES / "tests/application", prefix)
            self.assertEqual(run(f"{folder}/application"), "256\n")

    def test_a_new_plugin_passes_the_full_tier_and_runs_the_library(self):
        self.tenon("new-plugin", "acme", self.folder / "acme")
        plugins = self.build(self.folder / "acme")
        self.assert_passes("acme", "full", plugins)
        self.assert_runs_the_library("acme", plugins)


if __name__ == "__main__":
    unittest.main()
