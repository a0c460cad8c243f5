"""Which of the library's kernels `tenon pack` chooses. examples/tests/shipping_test.py runs them."""

import resource

import numpy as np
from program import ProgramTest


class Pack(ProgramTest):
    def kernels(self, *words, target="nvidia:sm_90a"):
        return set(self.output(["pack", *words, "--target", target, "--list"]).splitlines())

    def test_types_alone_give_the_targets_tuned_kernels_and_portable_ones(self):
        names = "\n".join(self.kernels("--op", "matmul bf16"))
        for part in ("warpgroupmma", "dots", "portable_matmul"):
            self.assertIn(part, names.lower())

    def test_one_shape_covers_the_others(self):
        shapes = [
            f"f16:{rows}x{columns}{layout}"
            for rows in (1, 5, 300, 70000)
            for columns in (1, 7, 64, 1001, 4096, 300000)
            for layout in ("", ":T", ":align=2")
        ]
        for call in ("softmax {} axis=-1", "sum {} axis=0", "add {} f16:1"):
            self.write("calls", "".join(call.format(shape) + "\n" for shape in shapes))
            needed = self.kernels("--record", "calls", "--exact")
            one = ("--op", call.format("f16:8x512"))
            self.assertLess(self.kernels(*one, "--exact"), needed)
            self.assertLessEqual(needed, self.kernels(*one))

    def test_a_cores_kernels_for_special_shapes_fall_back_on_general_ones(self):
        for call, special, general in (
            ("softmax f32:512x512 axis=1", "::cached_softmax<", "::softmax<"),
            ("cumsum f32:512x512 axis=0", "across, 32,", "across, 8,"),
            ("argmax f32:512x512 axis=1", "ragged, 16,", "ragged, 8,"),
        ):
            exact = self.kernels("--op", call, "--exact", target="cpu:avx2")
            added = self.kernels("--op", call, target="cpu:avx2") - exact
            self.assertIn(special, "\n".join(exact))
            self.assertIn(general, "\n".join(added))

    def test_an_operation_that_calls_another_falls_back_on_its_portable_kernels(self):
        call = ("--op", "conv f16:1x4x8 f16:6x4x3")
        added = "\n".join(self.kernels(*call) - self.kernels(*call, "--exact"))
        self.assertIn("portable_matmul", added)
        self.assertNotIn("pipelined", added)

    def test_a_call_of_millions_of_slabs_is_planned_in_little_memory(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

        call = "conv f32:1x1x6000x6000 f32:8x1x2000x2000 padding=1999"
        words = ["pack", "--op", call, "--exact", "--target", "cpu:native", "--list"]
        self.assertIn(b"unfold", self.tenon(words, preexec_fn=limit).stdout)

    def test_a_record_gives_back_its_call(self):
        self.save(x=np.ones((2, 3), np.float32))
        self.environment.update(TENON_RECORD="calls", TENON_GATE="off")
        expression = 'x0 /* "a\\b" */\n+ 1'
        self.tenon(
            ["op", "elementwise", "x.npy", "-o", "y.npy", "--set", f"expression={expression}"]
        )
        self.tenon("op add x.npy x.npy -o y.npy --set alpha=0.5")
        self.assertEqual(
            (self.folder / "calls").read_text().splitlines(),
            [
                r'elementwise f32:2x3 expression="x0 /* \"a\\b\" */\n+ 1"',
                "add f32:2x3 f32:2x3 alpha=0.5",
            ],
        )
        self.assertEqual(len(self.kernels("--record", "calls", "--exact")), 2)

    def test_a_type_that_a_target_lacks_is_left_out_with_a_warning(self):
        done = self.tenon(["pack", "--op", "neg f64", "--target", "vulkan:1.3", "--list"])
        self.assertEqual(done.stdout, b"")
        self.assertIn("needs f64", done.stderr)

    def test_refusals(self):
        self.write("calls", "# A comment.\nneg f32:4\nneg f32:4:strides=1,2\n")
        self.write("empty", "")
        for words, phrase in (
            (["--op", "matmull f32"], "matmull"),
            (["--op", "matmul f32 f16"], "one type"),
            (["--op", "matmul f32:2x3 f32:4x5"], "--op 'matmul f32:2x3 f32:4x5'"),
            (["--op", "neg f32:4:align=3"], "power of two"),
            (["--op", "neg f32:4 @fastest"], "no candidate 'fastest'"),
            (["--op", 'elementwise f32 expression="x0'], "quotation mark"),
            (["--op", ""], "name an operation"),
            (["--record", "calls"], "calls:3"),
            (["--record", "empty"], "no call"),
            (["--op", "neg f32", "--list"], "one of"),
            (["calls", "--kernel", "add", "--op", "neg f32"], "either"),
        ):
            self.refused(["pack", *words, "--target", "cpu:native", "--folder", "app"], phrase)
