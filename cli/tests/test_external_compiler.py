"""A target whose vendor names a compiler of its own."""

import numpy as np
from program import TENON, ProgramTest

SOURCE = """
#include <tenon/device.hpp>
#include "scale.hpp"
using namespace tenon;

TN_SHARED i64 indices[4];
template <typename T>
TN_KERNEL void scaled(i8 bias, const T* in, const i64& step, T* out, i32* count) {
  TN_SHARED T staged[4];
  indices[thread_idx().x] = global_idx().x;
  const auto i = indices[thread_idx().x];
  staged[thread_idx().x] = in[i];
  out[i] = staged[thread_idx().x] * SCALE + bias + step * grid_dim().x + target::max_block_threads;
  fence();
  if (atomic_add(count, 1) == 7) print("last", i);
  if (i > 99) trap();
}

void missing();
TN_KERNEL void other() { missing(); }
TN_KERNEL void bad_assembly() { asm volatile("no_such_instruction"); }
"""
ARGUMENTS = "i8:-3 in:x.npy i64:1000 out:y.npy:f32:8 out:count.npy:i32:1"
RUN = "run k.cpp --device forked --kernel scaled<f32> --grid 2 --block 4 "
COMPILE = "compile k.cpp --target forked:fork -o k.bin --kernel "


class ExternalCompiler(ProgramTest):
    def setUp(self):
        super().setUp()
        self.environment["TENON_PLUGIN_PATH"] = str(TENON.parents[1] / "tests/forked_plugin")
        self.write("k.cpp", SOURCE)
        self.write("scale.hpp", "#define SCALE 2")
        self.x = np.arange(8, dtype=np.float32)
        self.save(x=self.x)

    def test_its_binary_runs_and_follows_the_users_headers(self):
        for scale in (2, 5):
            self.write("scale.hpp", f"#define SCALE {scale}")
            self.assertIn("last 7\n", self.output(RUN + ARGUMENTS))
            self.assert_same(self.load("y"), self.x * scale - 3 + 2000 + 192)
            self.assertEqual(self.load("count")[0], 8)

    def test_tenon_still_checks_the_signature(self):
        self.refused(RUN + ARGUMENTS.replace("i64:", "i32:"), "step")
        self.refused(COMPILE + "absent --emit binary", "has no kernel `absent`")

    def test_its_failures_reach_the_user(self):
        self.refused(COMPILE + "bad_assembly --emit binary", "k.cpp:21", "no_such_instruction")
        self.refused(COMPILE + "other --emit llvm", "ask for the binary", status=1)
        self.environment["FORKED_CLANG"] = "true"
        self.refused(COMPILE + "other --emit binary", "true made no binary of `other`")
        self.environment["FORKED_CLANG"] = "./no-such-clang"
        self.refused(COMPILE + "other --emit binary", "cannot start ./no-such-clang", status=1)
