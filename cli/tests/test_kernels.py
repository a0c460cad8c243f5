"""`tenon run`, `tenon compile` and `tenon pack`, on a user's kernels."""

import platform

import numpy as np
from program import DEVICE, ProgramTest

SOURCE = """\
#include <tenon/device.hpp>
using namespace tenon;

template <typename T>
TN_KERNEL void vector_add(const T* lhs, const T* rhs, T* out, int size) {
  const auto i = global_idx().x;
  if (i < size) out[i] = lhs[i] + rhs[i];
}

TN_KERNEL void echo(i8 small, u64 large, f32 real, bf16 narrow, bool truth) {
  print(small, large, real, narrow, truth);
}

TN_KERNEL void count(i32* total) { atomic_add(total, 1); }

TN_KERNEL void reverse(i32* values) {
  TN_SHARED i32 first[64];
  i32* const second = dynamic_shared<i32>();
  const i32 mine = thread_idx().x;
  first[mine] = second[mine] = values[mine];
  barrier();
  values[mine] = (first[block_dim().x - 1 - mine] + second[block_dim().x - 1 - mine]) / 2;
}

TN_KERNEL void stop(i32* out) {
  *out = 1;
  trap();
}

TN_KERNEL void divide(i32* out, u64 index, i32 divisor) { out[index] = 7 / divisor; }
"""
ADD = "--kernel vector_add<float> --grid 2 --block 4 "
ADD_ARGUMENTS = "in:a.npy in:a.npy out:c.npy:f32:7 i32:5"
ONE_THREAD = " --grid 1 --block 1 "


class KernelTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("k.cpp", SOURCE)
        self.save(a=np.float32([1, 2, 3, 4, 5]))


class Run(KernelTest):
    def test_outputs_start_as_zeros(self):
        self.tenon("run k.cpp " + ADD + ADD_ARGUMENTS)
        self.assert_same(self.load("c"), np.float32([2, 4, 6, 8, 10, 0, 0]))

    def test_an_output_may_have_a_shape_and_a_type_that_numpy_lacks(self):
        self.tenon(
            "run k.cpp --kernel vector_add<bf16> --grid 1 --block 4 "
            "in:a.npy:bf16 in:a.npy:bf16 out:12:30.npy:bf16:2,2 i32:4"
        )
        self.assert_same(self.load("12:30"), np.float32([[2, 4], [6, 8]]))

    def test_values_arrive_whole_and_prints_go_to_standard_output(self):
        values = "i8:-128 u64:0xffffffffffffffff f32:-2.5e3 bf16:1.5 bool:true"
        printed = self.output("run k.cpp --kernel echo" + ONE_THREAD + values)
        self.assertEqual(printed, f"-128 {2**64 - 1} -2500 1.5 true\n")

    def test_three_axes_and_none(self):
        for grid, total in [("2,3,4", 24 * 6), ("0", 0)]:
            self.tenon(f"run k.cpp --kernel count --grid {grid} --block 3,2 out:n.npy:i32:1")
            self.assertEqual(self.load("n")[0], total)

    def test_inout_with_dynamic_shared_memory(self):
        self.save(v=np.int32([1, 2, 3]))
        self.tenon("run k.cpp --kernel reverse --grid 1 --block 3 --shared 12 inout:v.npy")
        self.assert_same(self.load("v"), np.int32([3, 2, 1]))

    def test_includes_and_defines(self):
        self.write("near.hpp", "constexpr int near = 1;")
        self.write("include/far.hpp", "constexpr int far = 2;")
        self.write(
            "m.cpp",
            '#include <tenon/device.hpp>\n#include "near.hpp"\n#include <far.hpp>\n'
            "TN_KERNEL void m() { tenon::print(near, far, A, B, LIST); }",
        )
        line = "run m.cpp --kernel m" + ONE_THREAD + "-Iinclude -D A=3 -DB -DLIST=5,6"
        self.assertEqual(self.output(line), "1 2 3 1 5 6\n")

    def test_standard_arrays_compare(self):
        self.write(
            "s.cpp",
            "#include <array>\n#include <tenon/device.hpp>\n"
            "template <typename T> using Two = std::array<T, 2>;\n"
            "static_assert(Two<char>{1, 2} == Two<char>{1, 2} && Two<int>{1, 2} != Two<int>{});\n"
            "TN_KERNEL void s(int x, tenon::u8 y) {\n"
            "  tenon::print(Two<int>{1, x} == Two<int>{1, 2}, Two<int>{1, x} == Two<int>{1, 258},\n"
            "               Two<tenon::u8>{1, y} > Two<tenon::u8>{1, 7});\n"
            "}",
        )
        printed = self.output("run s.cpp --kernel s" + ONE_THREAD + "i32:2 u8:200")
        self.assertEqual(printed, "true false true\n")

    def test_a_trap_fails_and_writes_nothing(self):
        self.refused("run k.cpp --kernel stop" + ONE_THREAD + "out:n.npy:i32:1", status=1)

    def test_a_fault_on_the_host_is_an_error_and_no_crash(self):
        start = "run k.cpp --kernel divide --device cpu --grid 8 --block 1 out:n.npy:i32:1 "
        self.refused(start + f"u64:{2**58} i32:1", "divide", "bad address", status=1)
        if platform.machine() == "x86_64":  # Other processors give a quotient.
            self.refused(start + "u64:0 i32:0", "divide", "by zero", status=1)

    def test_wrong_arguments(self):
        start = "run k.cpp " + ADD + "in:a.npy in:a.npy "
        self.refused(start + "out:c.npy:f32:5", "4")
        self.refused(start + "out:c.npy:f32:5 i32:5 i32:5", "4")
        self.refused(start + "out:c.npy:f32:5 f32:5", "size")
        self.refused(start + "out:c.npy:i32:5 i32:5", "out")
        self.refused(start + "i32:5 i32:5", "out")
        self.refused(start + "out:c.npy:f32:5 out:c.npy:f32:5", "two outputs")
        for word in ("5", "int:5", "out:c.npy", "out:c.npy:f32", "out:c.npy:f32:-1", "i32:"):
            self.refused(start + word, word)
        for word in ("i8:128", "u8:-1", "i32:1.5", "i32:5x", "f16:1e9", "bool:2"):
            self.refused(start + word, word, "is not a value")

    def test_wrong_shapes(self):
        start = "run k.cpp --kernel count out:n.npy:i32:1 "
        for grid in ("1,2,3,4", "two", "1,", "4294967296", "1.5"):
            self.refused(start + f"--block 1 --grid {grid}", "--grid")
        self.refused(start + "--grid 1 --block 1000000", "block")
        self.refused(start + "--grid 1 --block 1 --shared 4000000000", "shared")

    def test_wrong_sources(self):
        self.write("bad.cpp", "#include <tenon/device.hpp>\n\nTN_KERNEL void k() { oops; }")
        self.refused("run bad.cpp --kernel k" + ONE_THREAD, "bad.cpp:3", "oops")
        self.refused("run k.cpp --kernel absent" + ONE_THREAD, "absent")
        for line in ("run bad.cpp --kernel k", "run k.cpp --kernel absent"):
            self.assertEqual(self.tenon(line + ONE_THREAD, 2).stderr.count("error: "), 1)
        self.refused("run absent.cpp --kernel k" + ONE_THREAD, "absent.cpp")
        self.refused("run . --kernel k" + ONE_THREAD, "directory")


class Compile(KernelTest):
    START = "compile k.cpp --kernel reverse --target cpu:native "

    def test_the_four_kinds_differ(self):
        results = {}
        for kind in ("llvm", "llvm-opt", "asm", "binary"):
            done = self.tenon(self.START + f"--emit {kind} -o k.out")
            self.assertEqual(done.stdout, b"")
            self.assertIn("256 bytes of shared memory", done.stderr)
            results[kind] = (self.folder / "k.out").read_bytes()
        self.assertEqual(len(set(results.values())), 4)
        self.assertIn(b"define ", results["llvm-opt"])
        self.assertIn(b".globl", results["asm"])
        self.assertEqual(self.tenon(self.START + "-o -").stdout, results["binary"])

    def test_line_tables(self):
        self.assertNotIn(".loc\t", self.output(self.START + "--emit asm -o -"))
        self.assertIn(".loc\t", self.output(self.START + "--emit asm -o - --line-tables"))

    def test_figures_as_json(self):
        figures = self.json(self.START + "-o k.out --json")
        self.assertEqual(list(figures), ["kernel", "registers", "spill_bytes", "shared_bytes"])
        self.assertEqual(figures["shared_bytes"], 256)

    def test_figures_from_a_device(self):
        figures = self.json(self.START + "-o k.out --json --device cpu")
        self.assertEqual(figures["shared_bytes"], 256)
        self.refused(self.START + "-o k.out --device acme", "unknown device")

    def test_bad_input(self):
        self.refused(self.START + "--emit ptx -o k.out", "llvm-opt")
        self.refused(self.START + "-o k.cpp", "k.cpp", "source")
        self.refused("compile k.cpp --kernel count --target abacus:1 -o k.out", "abacus")
        self.refused("compile k.cpp --kernel count --target cpu:abacus -o k.out", "abacus")


class Pack(KernelTest):
    def test_a_package_runs_without_its_source(self):
        devices = self.json("devices --json")["devices"]
        target = next(each["target"] for each in devices if each["id"].startswith(DEVICE))
        self.tenon(
            f"pack k.cpp --kernel vector_add<float> --kernel count --target {target} -o k.pack"
        )
        (self.folder / "k.cpp").unlink()
        self.tenon("run k.pack " + ADD + ADD_ARGUMENTS)
        self.assert_same(self.load("c")[:5], 2 * self.load("a"))

        self.refused("run k.pack -DX " + ADD + ADD_ARGUMENTS, "package", "-D")
        self.write("k.pack", (self.folder / "k.pack").read_bytes()[:-1])
        self.refused("run k.pack " + ADD + ADD_ARGUMENTS, "package")
