"""An aligned Simd moves 16 bytes at a time, and narrow floats convert in hardware."""

import re
import unittest

from harness import EMIT_ASSEMBLY, compile_kernel, source_of

SOURCE = """
#include <tenon/device.hpp>

template <typename T>
TN_KERNEL void square(T* data) {
  T* const own = data + tenon::global_idx().x * tenon::simd_width<T>;
  const auto x = tenon::Simd<T>::load_aligned(own);
  (x * x).store_aligned(own);
}
"""
CONVERSIONS = {"f32": 0, "f64": 0, "i8": 0, "f16": 4, "bf16": 4, "f8_e4m3fn": 8, "f8_e5m2": 8}


class VectorsTest(unittest.TestCase):
    def test_one_load_one_store_and_one_conversion_for_each_pair(self):
        source = source_of("square.cpp", SOURCE)
        for name, conversions in CONVERSIONS.items():
            with self.subTest(name):
                ptx = compile_kernel("nvidia:sm_90", source, f"square<{name}>", EMIT_ASSEMBLY)
                accesses = " ".join(re.findall(r"\b(?:ld|st)\.(?:global|local)\S*", ptx))
                whole = r"\.global\.(v4\.b32|v2\.b64)"
                self.assertRegex(accesses, f"^ld{whole} st{whole}$")
                self.assertEqual(len(re.findall(r"cvt\.rn\S*x2\.f32", ptx)), conversions)


if __name__ == "__main__":
    unittest.main()
