"""Plugins that are broken or unfinished, and `tenon new-plugin`."""

import json
import os
import shutil

import numpy as np
from program import TENON, ProgramTest

DOUBLE = TENON.parents[1] / "tests/troubled_plugin/libtenon_troubled.so"
REASONS = {
    "crash_on_load": "crashed while starting: the process was killed by signal 11",
    "crash_in_describe": "killed by signal 11",
    "abort_in_count": "having written: the firmware is missing",
    "exit_in_count": "exited with status 0",
    "future": "version 2 of the ABI",
    "hollow": "launch table is null",
}


class PluginTest(ProgramTest):
    def install(self, *names):
        for name in names:
            shutil.copy(DOUBLE, self.folder / f"libtenon_{name}.so")
        self.environment["TENON_PLUGIN_PATH"] = str(self.folder)
        del self.environment["TENON_DEVICE"]


class BrokenPlugins(PluginTest):
    def test_devices_names_each_and_lists_the_others(self):
        self.install(*REASONS, "noisy", "cpu")
        found = self.json("devices --json")
        ours = {p["name"]: p for p in found["plugins"] if p["path"].startswith(str(self.folder))}
        for name, reason in {**REASONS, "cpu": "signal 11"}.items():
            self.assertEqual(ours[name]["status"], "rejected")
            self.assertIn(reason, ours[name]["reason"])
        self.assertLessEqual({"cpu:0", "noisy:0"}, {device["id"] for device in found["devices"]})
        self.assertRegex(self.output("devices"), r"crash_on_load +rejected +it crashed")

    def test_conform_gives_the_reason(self):
        self.install(*REASONS)
        for name, reason in REASONS.items():
            report = json.loads(self.tenon(f"conform --device {name} --json", status=1).stdout)
            self.assertNotEqual(report["verdict"], "pass")
            self.assertIn(f"libtenon_{name}.so was rejected", report["reason"])
            self.assertIn(reason, report["reason"])

    def test_conform_goes_on_to_a_sound_device(self):
        self.install(*REASONS, "cpu")
        for selector in ("best", "cpu", "crash_on_load,cpu"):
            done = self.tenon(f"conform --device {selector} --filter devices.limits --json")
            self.assertEqual(json.loads(done.stdout)["passed"], 1)
            self.assertIn("libtenon_cpu.so was rejected: it crashed", done.stderr)
        self.assertIn("unknown device", self.tenon("conform --device cpu:9", status=2).stderr)

    def test_a_hang_is_named(self):
        self.install("hang_on_load", "hang_in_count")
        self.environment["TENON_PROBE_SECONDS"] = "3"
        plugins = {plugin["name"]: plugin for plugin in self.json("devices --json")["plugins"]}
        self.assertIn("hung while starting, for 3 s", plugins["hang_on_load"]["reason"])
        self.assertIn("hung while starting", plugins["hang_in_count"]["reason"])
        self.assertEqual(plugins["cpu"]["status"], "ok")
        self.assertIn(b"it hung", self.tenon("conform --device hang_in_count", status=1).stdout)
        self.environment["TENON_PROBE_SECONDS"] = "soon"
        self.refused("devices", "TENON_PROBE_SECONDS")


class BringUp(PluginTest):
    def test_memory_passes_and_the_rest_waits(self):
        self.install("bare", "no_launch")
        for name, target in (("bare", "incomplete"), ("no_launch", "pass")):
            report = json.loads(self.tenon(f"conform --device {name} --json", status=1).stdout)
            statuses = {case["name"]: case["status"] for case in report["cases"]}
            self.assertEqual((report["verdict"], report["failed"]), ("incomplete", 0))
            self.assertEqual(statuses["memory.copy_large"], "pass")
            self.assertEqual(statuses["devices.target"], target)
            self.assertEqual(statuses["events.wait"], "incomplete")
        self.assertFalse(any(d["certified"] for d in self.json("devices --json")["devices"][:2]))

    def test_no_case_of_the_full_tier_fails_for_want_of_a_target(self):
        self.install("bare")
        report = json.loads(self.tenon("conform --device bare --tier full --json", 1).stdout)
        self.assertEqual([case for case in report["cases"] if case["status"] == "fail"], [])
        self.assertGreater(report["passed"], 15)

    def test_the_summary_says_what_to_do_next(self):
        self.install("bare", "no_launch", "short_copy")
        for name, advice in (
            ("bare", r"passing: .*memory\.fill.*\n  next: describe a target"),
            ("no_launch", r"lacks launch\.launch\n.*\n  next: load and launch"),
            ("short_copy", r"next: fix the failures"),
        ):
            self.assertRegex(self.tenon(f"conform --device {name}", 1).stdout.decode(), advice)

    def test_best_passes_over_it_and_the_library_refuses_it(self):
        self.install("bare", "no_launch")
        chosen = self.json("conform --filter devices.limits --json")["device"]
        self.assertNotIn(chosen, ("bare:0", "no_launch:0"))
        self.save(a=np.ones(3, np.float32))
        add = "op add a.npy a.npy -o b.npy --device "
        self.refused(add + "bare", "bare:0 is not certified: it cannot launch yet", status=1)
        self.environment["TENON_GATE"] = "off"
        self.refused(add + "no_launch", "it cannot launch yet", status=1)


class NewPlugin(ProgramTest):
    def test_it_writes_a_small_project_in_c(self):
        self.assertIn("--device acme_2 ", self.output(["new-plugin", "acme_2", "a b/plugin"]))
        files = {path.name: path.read_text() for path in (self.folder / "a b/plugin").iterdir()}
        self.assertIn("tenon_add_plugin(acme_2 ", files["CMakeLists.txt"])
        self.assertEqual({os.path.splitext(name)[1] for name in files}, {".c", ".h", ".md", ".txt"})
        self.assertNotIn("@NAME@", "".join(files.values()))
        self.assertLess("".join(files.values()).count("\n"), 400)

    def test_a_bad_name_is_refused(self):
        for name in ("", "Acme", "2x", "a-b", "a:b", "../a", "a" * 33, "best", "cpu"):
            self.refused(["new-plugin", name, "plugin"], f"'{name}'")

    def test_an_occupied_place_is_left_as_it_is(self):
        self.write("mine/plugin.c", "a day's work")
        self.refused("new-plugin acme mine", "mine is not empty")
        self.refused("new-plugin acme mine/plugin.c", "a file has that name")
        self.refused("new-plugin acme mine/plugin.c/below", "cannot make the folder")
        self.assertEqual((self.folder / "mine/plugin.c").read_text(), "a day's work")
