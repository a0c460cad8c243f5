"""Every defect against the whole gate, as the kernel library meets it. It takes minutes."""

import unittest

from sandbox import Sandbox, defects


class Refusals(Sandbox):
    def test_the_library_refuses_or_limits_each_defective_device(self):
        planned = self.conform("unchanged")["cases"]
        full = self.conform("unchanged", "--tier", "full", "--filter", "*")["cases"]
        full_only = {case["name"] for case in full} - {case["name"] for case in planned}
        optional = {case["name"] for case in planned if case["needs"]}
        in_gate = {defect: case for defect, case in defects().items() if case not in full_only}
        for defect, case in in_gate.items():
            with self.subTest(defect):
                result = self.add(defect)
                verdict = "is certified without" if case in optional else "is not certified:"
                self.assertEqual(result.returncode, 0 if case in optional else 1, result.stderr)
                self.assertRegex(result.stderr, rf"(?s){verdict}.* (\S+) failed .*--filter \1\n")
        print(f"{len(in_gate)} of {len(defects())} defects were put to the gate")

    def test_the_gate_passes_with_no_cache_at_all(self):
        (self.folder / "file").touch()
        result = self.add("unchanged", TENON_CACHE_DIR=str(self.folder / "file/cache"))
        self.assertEqual(result.returncode, 0, result.stderr)


if __name__ == "__main__":
    unittest.main()
