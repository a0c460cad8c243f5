"""What the numeric code compiles to. Results cannot show that vectors stayed vectors."""

import re
import unittest

from harness import EMIT_ASSEMBLY, EMIT_OPTIMIZED_LLVM, compile_kernel, device_target, source_of

# The fused multiply-add and the f16 conversion of a whole register.
VECTOR_INSTRUCTIONS = {
    "cpu:x86-64-v3": (r"vfmadd\d+ps\s.*%ymm", r"vcvtph2ps\s.*%ymm"),
    "cpu:x86-64-v4": (r"vfmadd\d+ps\s.*%zmm", r"vcvtph2ps\s.*%zmm"),
    "cpu:aarch64": (r"fmla\s+v\d+\.4s", r"fcvtl2?\s+v\d+\.4s"),
}


def optimised(target, file, kernel):
    return compile_kernel(target, source_of(file), kernel, EMIT_OPTIMIZED_LLVM)


class CodegenTest(unittest.TestCase):
    def test_a_register_tile_takes_one_instruction_for_each_register(self):
        for target, (fused, widening) in VECTOR_INSTRUCTIONS.items():
            with self.subTest(target):
                source = source_of("simd.kernel.cpp")
                code = compile_kernel(target, source, "accumulate", EMIT_ASSEMBLY)
                self.assertEqual(len(re.findall(fused, code)), 8)
                self.assertEqual(len(re.findall(widening, code)), 2)
                self.assertNotRegex(code, r"mm\d+.*\(%rsp\)|\(%rsp\).*mm\d+|\bq\d+, \[sp")

    def test_max_of_widened_halves_calls_no_function(self):
        code = compile_kernel(
            "cpu:x86-64-v3", source_of("simd.kernel.cpp"), "rectify", EMIT_ASSEMBLY
        )
        self.assertIn("vcvtph2ps", code)
        self.assertNotRegex(code, r"\bcallq?\b")

    def test_a_register_tile_stays_in_vectors_on_the_device(self):
        code = optimised(device_target(), "simd.kernel.cpp", "accumulate")
        self.assertRegex(code, r"store <\d+ x float> .* align (16|32|64|128)\b")
        self.assertNotRegex(code, r"alloca|store float")

    def test_narrow_math_needs_no_type_that_a_device_may_lack(self):
        for kernel in ("approximated<bf16>", "power<f32>"):
            with self.subTest(kernel):
                # A target that binds no bf16 row, since a row may use any type that it likes.
                code = optimised("cpu:x86-64-v3", "math.kernel.cpp", kernel)
                self.assertIn("float", code)
                self.assertNotRegex(code, r"\b(double|bfloat)\b")


if __name__ == "__main__":
    unittest.main()
