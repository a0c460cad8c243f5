"""The back end of `torch.compile`."""

import dataclasses
import logging
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch.fx import GraphModule
from torch.fx.experimental.proxy_tensor import make_fx

import tenon
from tenon.torch._decompositions import DECOMPOSITIONS
from tenon.torch._nodes import example, is_plain
from tenon.torch._program import Program
from tenon.torch._report import Report

aten = torch.ops.aten

_MOST_PROGRAMS = 64
_log = logging.getLogger("tenon.torch")


@dataclasses.dataclass(frozen=True)
class Options:
    device: tenon.Device | str | None = None
    show_graph: bool = False
    show_times: bool = False
    report: Callable[[Report], object] | None = None


class CompiledGraph:
    """Runs an ATen graph, by a program for each set of sizes that it meets."""

    def __init__(self, module: GraphModule, options: Options) -> None:
        self._boxed_call = True  # AOTAutograd then passes the inputs as one list.
        self._module = module
        self._options = options
        self._programs: dict[object, Program] = {}
        self._summaries: set[str] = set()
        targets = {node.target for node in module.graph.nodes}
        self._reads_offsets = aten.sym_storage_offset.default in targets

    def _layout(self, value: Any) -> object:
        if not isinstance(value, torch.Tensor):
            return value if isinstance(value, int | float) else None
        if value.layout != torch.strided:
            return value.shape
        return value.shape, value.stride(), self._reads_offsets and value.storage_offset()

    def _specialise(self, inputs: Sequence[Any]) -> GraphModule:
        """The graph, traced again unless these are the very sizes that it was traced with."""
        traced = map(example, self._module.graph.find_nodes(op="placeholder"))
        if all(
            is_plain(one) and self._layout(one) == self._layout(other)
            for one, other in zip(traced, inputs, strict=True)
        ):
            return self._module
        # A tensor that is given twice must be traced as two.
        distinct = [each.detach() if isinstance(each, torch.Tensor) else each for each in inputs]
        return make_fx(self._module, tracing_mode="fake", _allow_non_fake_inputs=True)(*distinct)

    def __call__(self, inputs: Sequence[Any]) -> Any:
        options = self._options
        key = tuple(map(self._layout, inputs))
        program = self._programs.get(key)
        is_new = program is None
        if program is None:
            if len(self._programs) >= _MOST_PROGRAMS:
                self._programs.clear()
            program = self._programs[key] = Program(self._specialise(inputs), options.device)
        seconds: list[float] | None = [] if options.show_times else None
        results = program.run(inputs, seconds)
        if is_new or options.show_times or options.report:
            self._tell(program.report(seconds), is_new)
        return results

    def _tell(self, report: Report, is_new: bool) -> None:
        if self._options.show_times or (self._options.show_graph and is_new):
            print(f"tenon: {report}", file=sys.stderr)
        elif report.left and report.summary() not in self._summaries:
            self._summaries.add(report.summary())
            _log.warning("tenon: %s", report.summary())
        if self._options.report:
            self._options.report(report)


def backend(
    module: GraphModule,
    inputs: Sequence[Any],
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> Any:
    """What `torch.compile(model, backend="tenon", options=options)` calls for each graph.

    A `mode` tunes PyTorch's own compiler, and changes nothing here.
    """
    known = [each.name for each in dataclasses.fields(Options)]
    for name in options or {}:
        if name not in known:
            raise tenon.InvalidArgumentError(f"no option is called {name!r}: there are {known}")
    chosen = Options(**options or {})
    lower = aot_autograd(
        fw_compiler=lambda graph, _: CompiledGraph(graph, chosen), decompositions=DECOMPOSITIONS
    )
    return lower(module, inputs)
