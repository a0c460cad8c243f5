"""docs/plugin-abi.md, the cases and the ABI's headers cover each other."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HEADERS = ROOT / "core/include/tenon"
PAGE = (ROOT / "docs/plugin-abi.md").read_text()
RULES = dict(re.findall(r"^\| `([a-z-]+)` \| (.*) \|$", PAGE, re.MULTILINE))


def unmentioned(names):
    mentioned = set(re.findall(r"`(\w+)`", " ".join(RULES.values())))
    return set(names) - mentioned


class Rules(unittest.TestCase):
    def test_cases_cite_every_rule_and_no_other(self):
        sources = "".join(path.read_text() for path in ROOT.glob("conformance/cases/*.cpp"))
        self.assertEqual({rule for rule in RULES if f'"{rule}"' not in sources}, set())
        cited = set(re.findall(r'\.rule = "([^"]+)"', sources))
        self.assertGreater(len(cited), 30)
        self.assertEqual(cited - set(RULES), set())

    def test_every_intrinsic_is_under_a_rule(self):
        rows = re.findall(
            r"^  X\(\w+, (\w+),",
            (HEADERS / "intrinsic_list.h").read_text(),
            re.MULTILINE,
        )
        self.assertIn("ballot", rows)
        self.assertEqual(unmentioned(rows), set())

    def test_every_capability_is_under_a_rule(self):
        rows = re.findall(
            r'^  X\(\w+, (\w+), \d+, "', (HEADERS / "types.h").read_text(), re.MULTILINE
        )
        self.assertIn("live_print", rows)
        self.assertEqual(unmentioned(rows), set())

    def test_every_slot_is_under_a_rule(self):
        tables = (HEADERS / "plugin.h").read_text().split("} tn_host;")[1]
        slots = re.findall(r"\(\*(\w+)\)\(", tables)
        self.assertIn("copy_rows", slots)
        self.assertEqual(unmentioned(slots), set())

    def test_every_math_function_has_a_case(self):
        headers = (ROOT / "core/device/tenon/device/math").glob("*.hpp")
        text = "".join(path.read_text() for path in headers if path.name != "fast.hpp")
        public = set(re.findall(r"template <Numeric [^{]*?TN_INLINE [^(]* (\w+)\(", text))
        self.assertLessEqual({"erf", "pow", "clamp"}, public)
        rows = (ROOT / "conformance/cases/device/math_functions.hpp").read_text()
        self.assertEqual(public - set(re.findall(r"^  X\((\w+),", rows, re.MULTILINE)), set())


if __name__ == "__main__":
    unittest.main()
