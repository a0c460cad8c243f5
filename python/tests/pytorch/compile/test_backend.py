import contextlib
import io
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import tomllib
import torch
from compiling import compiled, lavapipe
from torch.nn import functional
from torch.testing import assert_close

import tenon


def runners(report):
    return [step.runner for step in report._steps]


def mixed(x):
    """Tenon, PyTorch and Tenon, with views between them and among the results."""
    doubled = x.T * 2
    waves = torch.atan(doubled[1:]).T * 2
    return waves, waves[1], doubled


class Backend(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)
        self.enterContext(torch.no_grad())

    def check(self, function, *inputs, **options):
        ours, reports = compiled(function, **options)
        assert_close(ours(*inputs), function(*inputs))
        return reports[-1]

    def test_a_chain_of_mixed_types_is_one_kernel(self):
        def chain(x, counts):
            y = torch.where(counts > 1, x.half().float() * counts, float("-inf"))
            return (y.clamp(min=-3) * 4).to(torch.int32) + counts

        report = self.check(chain, torch.randn(5, 7), torch.arange(7))
        # The condition and the infinity are smaller, and come first.
        self.assertEqual(runners(report), ["elementwise", "library", "elementwise"])
        self.assertEqual(len(report._steps[2].operations), 8)

    def test_a_chain_with_too_many_inputs_is_cut(self):
        report = self.check(lambda *terms: sum(terms), *(torch.randn(6) for _ in range(10)))
        self.assertEqual(runners(report), ["elementwise"] * 2)

    def test_a_chain_after_a_product_is_its_epilogue(self):
        def layer(x, weight, bias, keep):
            return torch.where(keep, functional.gelu(functional.linear(x, weight, bias)) + x, 0.5)

        inputs = torch.randn(2, 3, 8), torch.randn(8, 8), torch.randn(8), torch.randn(3, 1) > 0
        self.assertEqual(runners(self.check(layer, *inputs)), ["library", "fused_matmul"])
        heads = torch.randn(2, 3, 4, 5), torch.randn(2, 3, 5, 4), torch.randn(2, 1, 4, 4)
        report = self.check(lambda a, b, mask: a @ b / 3 + mask, *heads)
        self.assertEqual(runners(report), ["fused_matmul"])

    def test_an_epilogue_rounds_as_eager_mode_does(self):
        def layer(x, bias):
            return (torch.addmm(bias, x, x.T).view(2, 2, 4) + 256).float() - 256

        x, bias = torch.randint(4, (4, 3)).bfloat16(), torch.arange(4).bfloat16()[:, None]
        self.assertEqual(runners(self.check(layer, x, bias)), ["fused_matmul"])

    def test_a_number_keeps_its_precision_when_it_becomes_a_tensor(self):
        x = torch.tensor([1e-3, 0]).half()
        function, reports = compiled(lambda x, factor: x * factor)
        for factor in (1e5, 2e5, 3e5, torch.tensor(4e5)):
            assert_close(function(x, factor), x * factor, rtol=0, atol=0)
            self.assertEqual(dict(reports[-1].left), {})

    def test_a_comparison_and_a_power_round_their_numbers(self):
        x = torch.tensor([1, 1000]).bfloat16()
        function = lambda x, s: (x == s, x**s, x**1.003)
        assert_close(compiled(function)[0](x, torch.tensor(1.003)), (x == 1, x, x), rtol=0, atol=0)

    def test_the_fast_path_of_an_encoder_layer_runs_on_tenon(self):
        x, later = torch.randn(2, 5, 8), torch.ones(5, 5).triu(1).bool()
        padding = torch.arange(5) >= torch.tensor([[3], [5]])
        for settings, masks in [
            ({}, (None, None)),
            ({"norm_first": True, "activation": "gelu"}, (None, padding)),
            ({}, (later, padding)),
        ]:
            layer = torch.nn.TransformerEncoderLayer(8, 2, 16, batch_first=True, **settings).eval()
            for parameter in layer.parameters():
                parameter.normal_(std=0.5)
            report = self.check(layer, x, *masks)
            self.assertEqual(dict(report.left), {})
            self.assertIn("fused_matmul", runners(report))

    def test_a_mode_changes_nothing(self):
        double = torch.compile(lambda x: x * 2, backend="tenon", mode="max-autotune")
        self.assertEqual(double(torch.ones(6)).tolist(), [2] * 6)

    def test_a_product_that_is_used_twice_is_kept(self):
        report = self.check(lambda x: ((y := x @ x), y * 2), torch.randn(4, 4))
        self.assertEqual(runners(report), ["library", "elementwise"])

    def test_what_is_left_to_pytorch_is_named_once(self):
        function, _ = compiled(mixed)
        x = torch.randn(5, 4)[1:]
        with self.assertLogs("tenon.torch") as logs:
            function(x)
            results = function(x)
        assert_close(results, mixed(x), check_stride=True)
        self.assertEqual(results[1].data_ptr(), results[0][1].data_ptr())
        self.assertEqual(
            [record.getMessage() for record in logs.records],
            [
                "tenon: 2 of 3 operations on cpu:0; left to PyTorch: 1 x aten.atan.default (not mapped)"
            ],
        )

    def test_a_call_that_a_lowering_refuses_goes_to_pytorch(self):
        inputs = torch.randn(3, 4, 5), torch.tensor([0, 2])
        report = self.check(lambda x, i: (x * 2)[i, :, i], *inputs)
        self.assertIn("not neighbours", report.summary())

    def test_sizes_may_change(self):
        scaled = lambda x: x.reshape(-1)[1:] * 2
        function, reports = compiled(scaled, dynamic=True)
        for rows in (2, 5, 3, 5):
            x = torch.randn(rows, 4)
            assert_close(function(x), scaled(x))
        self.assertEqual([runners(each) for each in reports], [["elementwise"]] * 4)

    def test_a_tensor_may_be_misaligned(self):
        x = torch.frombuffer(bytearray(25), dtype=torch.float32, offset=1)
        self.check(lambda x: x * 2, x.copy_(torch.arange(6)))

    def test_an_input_may_be_written(self):
        x = torch.ones(6)
        compiled(lambda x: x[2:4].mul_(2))[0](x)
        self.assertEqual(x.tolist(), [1, 1, 2, 2, 1, 1])

    def test_gradients_match(self):
        weight, x = torch.randn(4, 4, requires_grad=True), torch.randn(4, 4)
        loss = lambda x: functional.layer_norm(x @ weight, [4])[0, 0]
        function, reports = compiled(loss)
        with torch.enable_grad():
            assert_close(*(torch.autograd.grad(each(x), weight) for each in (function, loss)))
        self.assertEqual(len(reports), 2)

    def test_the_switches_show_the_graph_once_and_the_times_always(self):
        for switch, count in (("show_graph", 1), ("show_times", 2)):
            function, reports = compiled(mixed, **{switch: True})
            with contextlib.redirect_stderr(io.StringIO()) as shown:
                function(torch.ones(4, 4))
                function(torch.ones(4, 4))
            self.assertEqual(shown.getvalue().count("atan: float32[3, 4] = atan(slice_1)"), count)
        self.assertEqual(shown.getvalue().count(" ms "), 6)
        self.assertTrue(all(step.seconds > 0 for step in reports[-1]._steps))

    def test_another_device_sees_changed_weights(self):
        weight = torch.nn.Parameter(torch.randn(5, 4))
        model = lambda: mixed(weight[1:])
        function, reports = compiled(model, device=lavapipe())
        weight.grad = torch.ones(5, 4)
        fused_step = torch.optim.SGD([weight], lr=1, fused=True).step
        for change in (lambda: None, lambda: weight.add_(2), fused_step):
            change()
            assert_close(function(), model(), check_stride=True)
        self.assertEqual(reports[-1].device, "vulkan:0")
        self.assertEqual(runners(reports[-1]), ["elementwise", "PyTorch", "elementwise"])

    def test_the_entry_point_finds_the_back_end_without_an_import(self):
        project = tomllib.loads((Path(__file__).parents[4] / "pyproject.toml").read_text())
        target = project["project"]["entry-points"]["torch_dynamo_backends"]["tenon"]
        script = """if True:
            import torch
            double = torch.compile(lambda x: x * 2, backend="tenon", options={"report": print})
            print(double(torch.ones(6)).sum().item())
        """
        with tempfile.TemporaryDirectory() as folder:
            record = Path(folder, "tenon_sdk-0.dist-info")
            record.mkdir()
            (record / "METADATA").write_text("Name: tenon-sdk\nVersion: 0\n")
            (record / "entry_points.txt").write_text(f"[torch_dynamo_backends]\ntenon = {target}\n")
            printed = subprocess.check_output([sys.executable, "-c", script], cwd=folder, text=True)
        self.assertRegex(printed, r"(?s)^1 of 1 operations on cpu:0.*\n12.0\n$")

    def test_mistakes_are_named(self):
        with self.assertRaisesRegex(Exception, "no option is called 'devise'"):
            compiled(mixed, devise="cpu")[0](torch.ones(4, 4))
        with self.assertRaisesRegex(tenon.Error, "nowhere"):
            compiled(mixed, device="nowhere")[0](torch.ones(4, 4))
        with self.assertRaisesRegex(tenon.Error, "index|range"):
            compiled(functional.embedding)[0](torch.tensor([9]), torch.ones(4, 4))
