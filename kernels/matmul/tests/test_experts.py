import torch
import torch.nn.functional as F
from judged import device, huge
from products import ProductCase, candidates, magnitude


def ends_of(sizes):
    return torch.tensor(sizes, dtype=torch.int32).cumsum(0, dtype=torch.int32)


def grouped(a, b, ends, bias=None):
    out = torch.zeros(len(a), b.shape[2], dtype=torch.float64)
    for group, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
        out[start:end] = a[start:end] @ b[group] + (0 if bias is None else bias[group])
    return out


class Grouped(ProductCase):
    def test_each_candidate_with_empty_short_and_long_groups(self):
        for candidate, dtype in self.variants():
            for spare, placement in [(0, "dense"), (5, "aligned")]:
                sizes = [0, 1, 16, 0, 131, 64, 7, 0]
                self.rng.shuffle(sizes)
                _, n, k = self.sizes(80)
                a, b = self.random(dtype, [sum(sizes) + spare, k]), self.random(dtype, [8, k, n])
                inputs = (a, b, ends_of(sizes), self.random(dtype, [8, n]))
                scale = magnitude(a, b).amax(0) + 1
                options = {"candidate": candidate, "placement": placement}
                self.check("grouped_mm", grouped, *inputs, scale=scale, **options)

    def test_groups_that_end_inside_a_warps_rows_and_a_last_tile_that_moves_back(self):
        if "pipelined" not in candidates():
            self.skipTest("it needs the pipelined candidate")
        sizes = [3, 16, 37, 0, 131]
        a, b = self.random("bf16", [sum(sizes), 72]), self.random("bf16", [5, 72, 328])
        options = {"scale": magnitude(a, b).amax(0), "placement": "dense"}
        for tiling in ("64x64", "128x64" if device()["plugin"] == "check" else "128x256"):
            choice = f"pipelined:{tiling}"
            self.check("grouped_mm", grouped, a, b, ends_of(sizes), candidate=choice, **options)

    @huge
    def test_unaligned_groups_in_several_slabs(self):
        a, b = self.random("bf16", [900, 30_001]), self.random("bf16", [3, 30_001, 500])
        inputs = (a, b, ends_of([301, 17, 580]))
        self.check("grouped_mm", grouped, *inputs, ulps=8, scale=30_000, placement="dense")

    def test_no_groups_and_no_rows(self):
        for m, sizes in [(3, []), (0, [0, 0]), (4, [0, 0]), (4, [4])]:
            a, b = self.random("f32", [m, 5]), self.random("f32", [len(sizes), 5, 6])
            self.check("grouped_mm", grouped, a, b, ends_of(sizes), scale=10)

    def test_bad_ends_are_reported(self):
        a, b = torch.ones(40, 4), torch.ones(3, 4, 5)
        for ends in [[2, 30, 41], [-5, 2, 40], [0, 2**31 - 1, 2**31 - 1], [0, 5, -(2**31)]]:
            self.refuses("'offs' holds", "grouped_mm", a, b, torch.tensor(ends, dtype=torch.int32))
        self.refuses("must be i32 of shape (3,)", "grouped_mm", a, b, torch.tensor([1, 2, 3]))


class Routing(ProductCase):
    def test_choices_are_sorted_stably(self):
        for dtype in self.each([torch.int64, torch.int32]):
            for tokens, k, experts in [(1, 8, 256), (300, 3, 7), (5000, 1, 2), (0, 2, 4)]:
                chosen = torch.randint(experts, [tokens, k], dtype=dtype)
                ends, sources, slots = self.compute("moe_route", chosen, num_experts=experts)
                order = chosen.flatten().argsort(stable=True)
                counts = chosen.flatten().bincount(minlength=experts)
                self.assertEqual(ends.tolist(), counts.cumsum(0).tolist())
                self.assertEqual(sources.tolist(), (order // k).tolist())
                self.assertEqual(slots.flatten().tolist(), order.argsort().tolist())

    def test_a_whole_layer(self):
        x, up = self.random("f32", [50, 24]), self.random("f32", [6, 24, 38], 0.2)
        weights, chosen = self.random("f32", [50, 6]).softmax(-1).topk(2)
        ends, sources, slots = self.compute("moe_route", chosen, num_experts=6)
        hidden = self.compute("grouped_mm", x[sources], up, ends, activation="swiglu")
        got = self.compute("moe_combine", hidden, slots, weights)

        gate, sums = torch.einsum("tk,tjkn->tjn", x.double(), up.double()[chosen]).chunk(2, -1)
        self.assert_close(got, (F.silu(gate) * sums * weights[..., None]).sum(1), scale=20)

    def test_combining_in_a_narrow_type(self):
        for n, placement in [(64, "dense"), (13, "mixed")]:
            rows, weights = self.random("bf16", [30, n]), self.random("f32", [9, 4])
            self.check(
                "moe_combine",
                lambda rows, slots, weights: (rows[slots] * weights[..., None]).sum(1),
                *(rows, torch.randint(30, [9, 4], dtype=torch.int32), weights),
                scale=10,
                placement=placement,
            )

    def test_bad_indices_are_reported(self):
        for expert in [-1, 4, 2**40]:
            chosen = torch.tensor([[0, 1], [expert, 2]])
            self.refuses("'experts' of token 1", "moe_route", chosen, num_experts=4)
        for slot in [-1, 3]:
            slots = torch.tensor([[slot]], dtype=torch.int32)
            self.refuses("'slots' holds", "moe_combine", torch.ones(3, 2), slots, torch.ones(1, 1))
        self.refuses("'weights' has shape", "moe_combine", torch.ones(3, 2), slots, torch.ones(1))
