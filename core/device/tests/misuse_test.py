"""Misuse fails at compile time, with a first line that says what to change."""

import unittest

from harness import EMIT_OPTIMIZED_LLVM, TenonError, compile_kernel, device_target, source_of

CASES = {
    "Simd<f32, 3> v;": "give Simd a power of two",
    "Simd<f32*, 4> v;": "give Simd a number",
    "Simd<f32, 4> v{1, 2, 3};": "one value for each lane",
    "if (Simd<f32, 4>{} < 1) *p = 1;": "test a mask with any() or all()",
    "Simd<f32, 4>{} & 1;": "bit_cast float lanes",
    "Simd<f32, 4>{} % 2;": "on integer lanes only",
    "Simd<f32, 4>{} + Simd<i32, 4>{};": "cast one operand",
    "Simd<f32, 4>{} < Simd<f32, 8>{};": "the same number of lanes",
    "Simd<i32, 4>{} * 0.5F;": "cast the integer vector",
    "Simd<f32, 4>{}.shuffle<0, 4>();": "shuffle lanes from 0 to N - 1",
    "Simd<f32, 4>{}.slice<2, 3>();": "inside the vector",
    "Simd<f32, 4>::load(p, 3);": "first_lanes<N>(count)",
    "Simd<f32, 4>{}.store(p, 3);": "first_lanes<N>(count)",
    "cast<Simd<i32, 4>>(1.0F);": "name the element type",
    "exp(1);": "convert the argument to a floating-point type",
    "sqrt(2);": "convert the argument to a floating-point type",
    "fast::exp(1.0);": "drop fast::",
    "std::numeric_limits<f8_e4m3fn>::infinity();": "use max() or lowest()",
    "Complex<i32> z;": "give Complex a floating-point type",
    "warp::sum(true);": "use count(predicate)",
    "warp::sum<2 * warp_size>(1);": "at most warp_size",
    "struct S { S() {} S(const S&) {} }; warp::shuffle(S{}, 0);": "pass a trivially copyable type",
    "atomic_add(reinterpret_cast<f16*>(p), f16{});": "use an atomic on a 32- or 64-bit",
    "*p = sinf(1);": "use the device library",
    "atomic_add(reinterpret_cast<i16*>(p), 1);": "use an atomic on a 32- or 64-bit",
}


class MisuseTest(unittest.TestCase):
    def test_the_first_line_gives_advice(self):
        for statement, advice in CASES.items():
            with self.subTest(statement):
                text = "#include <tenon/device.hpp>\nusing namespace tenon;\n"
                text += f"TN_KERNEL void misuse(f32* p) {{ {statement} }}\n"
                source = source_of("misuse.cpp", text)
                with self.assertRaises(TenonError) as caught:
                    compile_kernel(device_target(), source, "misuse", EMIT_OPTIMIZED_LLVM)
                self.assertIn(advice, str(caught.exception).splitlines()[0])


if __name__ == "__main__":
    unittest.main()
