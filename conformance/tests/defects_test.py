"""The suite passes plugins that are right, and the named case fails each one that is not."""

import unittest

from sandbox import Sandbox, defects, names_with


class RightPlugins(Sandbox):
    def assert_passes(self, variant, *options):
        report = self.conform(variant, *options)
        failures = [case for case in report["cases"] if case["status"] == "fail"]
        self.assertEqual(failures, [])
        # The largest cases are incomplete on a machine that is short of memory.
        self.assertEqual([n for n in names_with(report, "incomplete") if "2_32_bytes" not in n], [])
        self.assertGreater(report["passed"], 50)
        return report

    def test_the_double_passes_the_full_tier_when_it_changes_nothing(self):
        self.assert_passes("unchanged", "--tier", "full")

    def test_a_plugin_with_nothing_optional_passes(self):
        report = self.assert_passes("minimal")
        for case in report["cases"]:
            self.assertEqual(case["status"], "unsupported" if case["needs"] else "pass", case)

    def test_what_a_driver_prints_disturbs_nothing(self):
        self.assert_passes("talkative", "--seed", "12345")


class WrongPlugins(Sandbox):
    def test_each_defect_fails_its_case(self):
        listed = defects()
        self.assertGreaterEqual(len(listed), 60)
        for defect, case in listed.items():
            with self.subTest(defect):
                timeout = "1" if "hang" in defect else "60"
                options = ("--tier", "full", "--filter", case, "--timeout", timeout)
                report = self.conform(defect, *options)
                if names_with(report, "incomplete") == ["access.past_2_32_bytes"]:
                    self.skipTest(report["reason"])
                self.assertEqual(names_with(report, "fail"), [case])
                self.assertEqual((report["verdict"], report["exit"]), ("fail", 1))

    def assert_fails_alone(self, defect, pattern, message, *options):
        report = self.conform(defect, "--filter", pattern, *options)
        self.assertEqual(names_with(report, "fail"), [defects()[defect]])
        self.assertEqual(names_with(report, "incomplete"), [])
        statuses = [case["status"] for case in report["cases"]]
        failure = statuses.index("fail")
        self.assertIn(message, report["cases"][failure]["message"])
        self.assertIn("pass", statuses[:failure])
        self.assertIn("pass", statuses[failure:])

    def test_a_crash_fails_one_case(self):
        self.assert_fails_alone("rows_crash", "memory.*", "killed by signal 11")

    def test_a_hang_fails_one_case(self):
        self.assert_fails_alone("rows_hang", "memory.*", "hung for 4 s", "--timeout", "4")

    def test_an_exit_with_status_0_fails_one_case(self):
        self.assert_fails_alone("rows_exit_quietly", "memory.*", "exited with status 0")

    def test_a_lost_device_fails_one_case(self):
        self.assert_fails_alone("rows_lose_the_device", "memory.*", "fell off the bus")

    def test_a_kernel_that_does_not_compile_fails_its_own_case(self):
        self.assert_fails_alone("bf16_instruction_missing", "convert.*", "undefined_pack")

    def test_a_kernel_that_crashes_the_driver_fails_its_own_case(self):
        self.assert_fails_alone("one_kernel_crashes_the_driver", "[la][ac][uc]*", "signal 11")


if __name__ == "__main__":
    unittest.main()
