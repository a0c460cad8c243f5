"""`tenon conform`: its options, its verdicts and its reports."""

import html.parser
import json
import os
import shlex
import unittest
from xml.etree import ElementTree

from sandbox import DOUBLE, TENON, Sandbox, names_with

SHOWN_HOSTILE_TEXT = '<script>alert("x")</script>]]>&\\x1b[2J\\xffé'


class Page(html.parser.HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


class Verdicts(Sandbox):
    def test_the_cpu_passes_the_gate(self):
        result = self.call("", TENON, "conform", "--device", "cpu")
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertRegex(result.stdout, r"^cpu:0 \(.*\), gate tier: pass \(\d+ passed, 0 failed, ")
        self.assertRegex(result.stderr, r"\[ *1/\d+\] pass +devices.description\n")
        self.assertEqual(len(self.certificates()), 1)

    def test_a_filtered_run_succeeds_but_certifies_nothing(self):
        report = self.conform("unchanged", "--filter", "memory.copy_*", "--seed", "7")
        self.assertEqual((report["verdict"], report["exit"]), ("incomplete", 0))
        self.assertEqual(names_with(report, "pass"), [case["name"] for case in report["cases"]])
        self.assertEqual((report["passed"], report["failed"], report["unsupported"]), (4, 0, 0))
        self.assertEqual((report["schema"], report["device"]), (1, "faulty_double:0"))
        environment = report["environment"]
        self.assertEqual((environment["seed"], environment["driver"]), (7, "unchanged"))
        self.assertRegex(environment["uuid"] + environment["plugin_hash"], "^[0-9a-f]{64}$")
        self.assertIn(os.uname().release, environment["system"])
        self.assertIn("atomic_64", environment["capabilities"].split())
        self.assertRegex(environment["suite_version"], r"^[\d.]+\+[0-9a-f]{16}$")
        self.assertEqual(self.certificates(), [])

    def test_a_run_that_executes_nothing_fails(self):
        junit = self.folder / "report.xml"
        for pattern in ("no.such.case", "streams.native", "launch.trap", ""):
            report = self.conform("unchanged", "--filter", pattern, "--junit", junit)
            self.assertEqual((report["verdict"], report["exit"]), ("fail", 1), pattern)
            self.assertEqual(len(ElementTree.parse(junit).findall(".//error")), 1)

    def test_the_seed_alone_decides_a_cases_data(self):
        def message(pattern, seed):
            report = self.conform("fill_low_byte_only", "--filter", pattern, "--seed", seed)
            (case,) = (case for case in report["cases"] if case["name"] == "memory.fill")
            self.assertTrue(case["rerun"].endswith(f"--filter memory.fill --seed {seed}"))
            return case["message"]

        self.assertEqual(message("memory.fill", "5"), message("memory.*", "5"))
        self.assertNotEqual(message("memory.fill", "5"), message("memory.fill", "6"))

    def test_of_several_failures_the_last_line_names_the_first(self):
        def lines(pattern):
            words = ("conform", "--device", DOUBLE, "--filter", pattern)
            return self.call("copy_one_byte_short", TENON, *words).stdout.splitlines()

        self.assertRegex(lines("memory.*")[-1], r"start with .* --filter memory\.round_trip$")
        self.assertIn("gate tier: fail", lines("memory.round_trip")[-1])

    def test_bad_usage_runs_nothing(self):
        for options, complaint in (
            (("--device", "nosuch"), "known devices"),
            (("--tier", "all"), "--tier"),
            (("--seed", "-1"), "whole number"),
            (("--seed", "18446744073709551616"), "whole number"),
            (("--timeout", "0"), "whole number"),
            (("--max-size", "100"), "from 4096"),
            (("--shard", "3/2"), "I/N"),
            (("--shard", "2"), "I/N"),
            (("--require", "f65"), "The capabilities are: f64"),
            (("--diff", __file__), "give two"),
            (("--diff", __file__, __file__), "not one device's report"),
            (("stray",), "give two"),
            (("--html", self.folder / "missing/report.html"), "missing"),
        ):
            result = self.call("unchanged", TENON, "conform", *options)
            self.assertEqual((result.returncode, result.stdout), (2, ""), options)
            self.assertIn(complaint, result.stderr)


class Fleets(Sandbox):
    def test_shards_share_out_the_cases_and_certify_nothing(self):
        whole = names_with(self.conform("unchanged", "--filter", "devices.*"), "pass")
        shards = [
            self.conform("unchanged", "--filter", "devices.*", "--shard", f"{index}/2")
            for index in (1, 2)
        ]
        self.assertCountEqual(names_with(shards[0], "pass") + names_with(shards[1], "pass"), whole)
        unfiltered = self.conform("unchanged", "--shard", "1/1000")
        self.assertEqual((unfiltered["verdict"], unfiltered["passed"]), ("incomplete", 1))
        self.assertEqual(self.certificates(), [])

    def test_a_required_capability_must_be_claimed(self):
        junit = self.folder / "report.xml"
        options = ("--filter", "devices.*", "--junit", junit, "--require", "f64")
        self.assertEqual(self.conform("unchanged", *options)["exit"], 0)
        report = self.conform("unchanged", *options, "--require", "bulk_copy,clusters")
        self.assertEqual((report["verdict"], report["exit"]), ("fail", 1))
        self.assertTrue(report["reason"].endswith("required: bulk_copy, clusters"))
        self.assertEqual(len(ElementTree.parse(junit).findall(".//error")), 1)

    def test_all_devices_are_tested_though_one_fails(self):
        junit = self.folder / "report.xml"
        options = ("--device", "all", "--filter", "devices.*", "--json", "--junit", junit)
        result = self.call("zero_uuid", TENON, "conform", *options)
        fleet = json.loads(result.stdout)
        self.assertEqual((fleet["verdict"], result.returncode), ("fail", 1))
        failed = {report["device"]: report["failed"] for report in fleet["reports"]}
        self.assertEqual((failed["cpu:0"], failed["faulty_double:0"]), (0, 1))
        self.assertEqual(len(ElementTree.parse(junit).getroot()), len(failed))

    def test_a_diff_fails_on_what_got_worse(self):
        for variant in ("unchanged", "zero_uuid"):
            report = self.conform(variant, "--filter", "devices.*")
            (self.folder / variant).write_text(json.dumps(report))
        good, bad = self.folder / "unchanged", self.folder / "zero_uuid"
        result = self.call("", TENON, "conform", "--diff", good, bad)
        self.assertEqual(result.returncode, 1)
        self.assertIn("driver: unchanged -> zero_uuid\n", result.stdout)
        self.assertIn("worse   devices.description: pass -> fail (the UUID", result.stdout)
        for pair in ((bad, good), (bad, bad)):
            self.assertEqual(self.call("", TENON, "conform", "--diff", *pair).returncode, 0)


class SlowDevices(Sandbox):
    def test_a_scaled_down_gate_counts_only_under_the_same_limit(self):
        # The double's defect lies past the limit, so the limit hides it.
        report = self.conform("false_grid_limit", "--max-size", "5000")
        self.assertEqual((report["verdict"], report["exit"]), ("incomplete", 0))
        self.assertIn("sizes above 5000", report["reason"])
        scaled = [case["name"] for case in report["cases"] if case.get("scaled_down")]
        self.assertIn("launch.large_grid", scaled)
        limited = self.add("false_grid_limit", TENON_GATE="require", TENON_CONFORM_MAX_SIZE="5000")
        self.assertEqual(limited.returncode, 0, limited.stderr)
        self.assertIn("certified only for sizes up to 5000", limited.stderr)
        for size in ("", "6000"):
            result = self.add("false_grid_limit", TENON_GATE="require", TENON_CONFORM_MAX_SIZE=size)
            self.assertIn("is not certified", result.stderr)

    def test_the_librarys_gate_takes_its_limits_from_the_environment(self):
        self.assertIn("hung for 2 s", self.add("rows_hang", TENON_CONFORM_TIMEOUT="2").stderr)
        result = self.add("unchanged", TENON_CONFORM_MAX_SIZE="many")
        self.assertIn("TENON_CONFORM_MAX_SIZE is 'many'", result.stderr)


class HostileStrings(Sandbox):
    def setUp(self):
        super().setUp()
        self.junit, self.html = self.folder / "report.xml", self.folder / "report.html"
        options = (
            "--filter",
            "memory.copy_*",
            "--junit",
            self.junit,
            "--html",
            self.html,
        )
        self.result = self.call("hostile_strings", TENON, "conform", "--device", DOUBLE, *options)

    def test_the_terminal_gets_no_control_characters(self):
        self.assertIn(SHOWN_HOSTILE_TEXT, self.result.stdout)
        self.assertNotIn("\x1b", self.result.stdout + self.result.stderr)

    def test_the_rerun_line_is_quoted_for_a_shell(self):
        words = shlex.split(self.result.stdout.split("rerun it with: ")[1].splitlines()[0])
        self.assertEqual(
            words[2:],
            ["--device", "faulty_double:a';<b>", "--filter", "memory.copy_rows"],
        )

    def test_json_stays_valid(self):
        report = self.conform("hostile_strings", "--filter", "memory.copy_rows")
        self.assertIn("<script>", report["cases"][0]["message"])

    def test_junit_stays_well_formed(self):
        (suite,) = ElementTree.parse(self.junit).getroot()
        self.assertEqual((suite.get("tests"), suite.get("failures")), ("4", "1"))
        self.assertEqual(len(suite.findall("testcase")), 4)
        failure = suite.find("testcase[@name='memory.copy_rows']/failure")
        self.assertIn(SHOWN_HOSTILE_TEXT, failure.get("message"))

    def test_html_keeps_them_as_text_and_refers_to_nothing(self):
        page = Page(self.html.read_text(encoding="utf-8"))
        self.assertIn(SHOWN_HOSTILE_TEXT, page.text)
        self.assertIn("faulty_double:a';<b>: fail", page.text)
        self.assertFalse(page.tags & {"script", "link", "img", "iframe"})
        self.assertFalse(page.attributes & {"src", "href"})


if __name__ == "__main__":
    unittest.main()
