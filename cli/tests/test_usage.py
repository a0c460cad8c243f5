"""Help, exit statuses, `tenon devices` and `tenon cache`."""

import re
from pathlib import Path

from program import ProgramTest


class Usage(ProgramTest):
    def commands(self):
        listing = self.output("--help").split("Commands:\n")[1].split("\n\n")[0]
        return re.findall(r"^  (\S+)", listing, re.MULTILINE)

    def test_version(self):
        self.assertRegex(self.output("--version"), r"^tenon \d+\.\d+\.\d+\n$")

    def test_every_command_has_examples_and_every_option_is_in_the_manual(self):
        manual = (Path(__file__).parents[2] / "docs" / "cli.md").read_text()
        self.assertLessEqual({"devices", "op", "run", "compile", "pack"}, set(self.commands()))
        for command in self.commands():
            text = self.output([command, "--help"])
            self.assertIn(f"tenon {command}", text.split("Examples:\n")[1])
            self.assertEqual(self.output(["help", command]), text)
            section = manual.split(f"## tenon {command}\n")[1].split("\n## ")[0]
            for option in set(re.findall(r"^  (-[-\w]+)", text, re.MULTILINE)) - {"-h"}:
                self.assertIn(option, section, command)

    def test_bad_usage_is_status_2(self):
        self.assertIn("Usage:", self.tenon([], 2).stderr)
        self.refused("multiply", "devices, ")
        self.refused("devices --jsn", "--jsn", "tenon devices --help")
        self.refused("devices extra", "extra")
        self.refused("cache wipe", "wipe")
        self.refused("op add --device", "--device")
        self.refused("op add --device cpu --device cpu", "--device")
        self.refused("compile k.cpp --kernel k -o k.bin", "--target")

    def test_output_that_cannot_be_written_is_a_failure(self):
        with open("/dev/full", "wb") as full:
            self.assertIn("standard output", self.tenon("op --list", 1, stdout=full).stderr)


class Devices(ProgramTest):
    def test_json_keeps_the_contract(self):
        listing = self.json("devices --json")
        cpu = next(device for device in listing["devices"] if device["plugin"] == "cpu")
        self.assertEqual((cpu["id"], cpu["warp_size"]), ("cpu:0", 1))
        self.assertIn("f64", cpu["capabilities"])
        self.assertIsInstance(cpu["certified"], bool)
        self.assertIn(cpu["name"], self.output("devices"))
        for plugin in listing["plugins"]:
            self.assertEqual(list(plugin), ["name", "path", "status", "reason"])
            self.assertIn(plugin["status"], ("ok", "no-device", "rejected"))
            self.assertEqual(plugin["reason"] == "", plugin["status"] == "ok")

    def test_a_file_that_is_no_plugin_hides_no_other(self):
        self.write("libtenon_junk.so", "not a library")
        self.environment["TENON_PLUGIN_PATH"] = str(self.folder)
        plugins = self.json("devices --json")["plugins"]
        statuses = {plugin["name"]: plugin["status"] for plugin in plugins}
        self.assertEqual((statuses["junk"], statuses["cpu"]), ("rejected", "ok"))


class Cache(ProgramTest):
    def test_clearing_removes_only_entries(self):
        self.environment["TENON_CACHE_DIR"] = str(self.folder / "cache")
        self.write("cache/notes.txt", "mine")
        self.write("k.cpp", "#include <tenon/device.hpp>\nTN_KERNEL void k() {}")
        self.tenon("run k.cpp --kernel k --grid 1 --block 1")
        shown = self.json("cache --json")
        self.assertEqual(shown["folder"], str(self.folder / "cache"))
        self.assertGreater({row["kind"]: row["entries"] for row in shown["kinds"]}["kernel"], 0)

        self.assertIn(shown["folder"], self.output("cache clear"))
        self.assertEqual(sum(row["bytes"] for row in self.json("cache show --json")["kinds"]), 0)
        self.assertEqual((self.folder / "cache/notes.txt").read_text(), "mine")
