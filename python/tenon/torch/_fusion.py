"""Chains of elementwise operations as one kernel, or as the epilogue of a matrix product."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import torch
from torch.fx import Node

import tenon
from tenon import Array
from tenon.torch._exchange import element_type
from tenon.torch._formulas import FORMULAS, Term
from tenon.torch._nodes import arguments, example

aten = torch.ops.aten

_MOST_INPUTS = 8
_PRODUCTS = (aten.mm.default, aten.addmm.default, aten.bmm.default)
_RESHAPES = (aten.view.default, aten._unsafe_view.default)


def work_type(node: Node) -> torch.dtype:
    """The type that the operands of a formula are converted to."""
    if not FORMULAS[node.target].compares:
        return example(node).dtype
    return torch.result_type(*(example(x) if isinstance(x, Node) else x for x in node.args[:2]))


def takes_type(node: Node) -> bool:
    dtype, types = work_type(node), FORMULAS[node.target].types
    return types == "all" or dtype.is_floating_point or (types == "numbers" and dtype != torch.bool)


def _widened(dtype: torch.dtype) -> torch.dtype:
    return torch.float32 if dtype in (torch.float16, torch.bfloat16) else dtype


def _cast(text: str, source: torch.dtype, *targets: torch.dtype) -> str:
    for target in targets:
        if target != source:
            truncates = source.is_floating_point and element_type(target).value[0] in "iu"
            text = f"{'converted' if truncates else 'cast'}<{element_type(target).value}>({text})"
            source = target
    return text


def _literal(number: float) -> str:
    if isinstance(number, int):
        return str(int(number)) if abs(number) < 2**63 else f"{number}ULL"
    if math.isnan(number):
        return '__builtin_nan("")'
    return repr(number).replace("inf", "__builtin_inf()")


def _expression(nodes: Sequence[Node], names: dict[Node, str], lanes: str) -> str:
    """C++ for the last node, given the inputs' names. Each value is rounded as in eager mode."""
    names = dict(names)
    statements: list[str] = []

    def define(text: str) -> str:
        if text.isidentifier():
            return text
        statements.append(f"const auto v{len(statements)} = {text};")
        return f"v{len(statements) - 1}"

    def operand(node: Node, name: str, value: object) -> object:
        dtype = torch.bool if name in ("condition", "mask") else work_type(node)
        wide = _widened(dtype)
        # Dynamo turns a number that changes between calls into a 0-d tensor, so they must agree.
        for_numbers = (dtype, wide) if FORMULAS[node.target].rounds_numbers else (wide,)
        if isinstance(value, Node):
            steps = (dtype, wide) if example(value).ndim else for_numbers
            return Term(define(_cast(names[value], example(value).dtype, *steps)))
        if not isinstance(value, int | float):
            return value
        kind = element_type(wide).value
        constant = f"decltype(cast<{kind}>({lanes}))({kind}({_literal(value)}))"
        term = Term(_cast(constant, wide, *for_numbers))
        term.number = value
        return term

    for node in nodes:
        operands = [operand(node, name, value) for name, value in arguments(node).items()]
        text = FORMULAS[node.target].write(*operands)
        dtype = example(node).dtype
        names[node] = define(_cast(text, _widened(dtype), dtype))
    return f"[&] {{ {' '.join(statements)} return {names[nodes[-1]]}; }}()"


@dataclass(frozen=True)
class Fusion:
    """One launch that stands for `nodes`, of which only the last has users elsewhere."""

    nodes: list[Node]
    inputs: list[Node]
    kernel: str
    run: Callable[[Array, Sequence[Array]], object]


def _inputs(chain: Collection[Node]) -> list[Node]:
    used = (each for node in chain for each in node.all_input_nodes)
    return [each for each in dict.fromkeys(used) if each not in chain]


def _chain(last: Node, free: Collection[Node]) -> list[Node]:
    """Takes in the formulas that only the chain uses. A smaller one would be computed again."""
    chain = [last]
    while True:
        for node in sorted(_inputs(chain), reverse=True):
            if (
                node in free
                and node.target in FORMULAS
                and example(node).shape == example(last).shape
                and all(user in chain for user in node.users)
                and len(_inputs([node, *chain])) <= _MOST_INPUTS
            ):
                chain.append(node)
                break
        else:
            return sorted(chain)


def _product_behind(link: Node, chain: list[Node], free: Collection[Node]) -> Node | None:
    """The product that gives `link` to the chain alone, at most with its first axis split."""
    shape = example(chain[-1]).shape
    if example(link).shape != shape or any(user not in chain for user in link.users):
        return None
    product = link
    while product.target in _RESHAPES and len(product.args[0].users) == 1:
        product = product.args[0]
    if product not in free or product.target not in _PRODUCTS:
        return None
    value, given = example(product), arguments(product)
    kept = value.shape[1:]
    if len(shape) < value.ndim or shape[-len(kept) :] != kept or not value.numel():
        return None
    if given.get("alpha", 1) != 1 or given.get("beta", 1) != 1:
        return None
    # An epilogue is given everything in the type of the sums, which must hold it exactly.
    held = {value.dtype, _widened(value.dtype), torch.bool}
    fits = all(example(node).dtype in held for node in chain + _inputs(chain))
    on_floats = all(work_type(node).is_floating_point for node in chain)
    return product if value.dtype.is_floating_point and fits and on_floats else None


def _split_first_axis(array: Array, extents: Sequence[int]) -> Array:
    strides = [array.strides[0] * math.prod(extents[axis + 1 :]) for axis in range(len(extents))]
    return array.as_strided([*extents, *array.shape[1:]], [*strides, *array.strides[1:]])


def _with_product(chain: list[Node], link: Node, product: Node) -> Fusion:
    *bias, left, right = product.args
    others = [each for each in _inputs(chain) if each is not link]
    value = example(product)
    sums = _widened(value.dtype)
    names = {
        node: _cast(f"in{place}", sums, example(node).dtype) for place, node in enumerate(others)
    }
    names[link] = _cast(f"(sum + in{len(others)})" if bias else "sum", sums, value.dtype)
    epilogue = _expression(chain, names, "sum")
    extents = example(link).shape[: 1 - value.ndim]

    def run(out: Array, inputs: Sequence[Array]) -> Array:
        first, second, *terms = inputs
        first = _split_first_axis(first, extents)
        if second.ndim == 3:
            second = _split_first_axis(second, extents)
        if bias and terms[-1].ndim == 2 and len(terms[-1]) > 1:
            terms[-1] = _split_first_axis(terms[-1], extents)
        return tenon.fused_matmul([first, second, *terms], epilogue, out.dtype, out=out)

    return Fusion([product, *chain], [left, right, *others, *bias], "fused_matmul", run)


def fuse(last: Node, free: Collection[Node]) -> Fusion:
    """The launch that ends in the formula `last`, and takes in what it can of `free`."""
    chain = _chain(last, free)
    inputs = _inputs(chain)
    for link in inputs:
        if product := _product_behind(link, chain, free):
            return _with_product(chain, link, product)
    text = _expression(chain, {node: f"raw{place}" for place, node in enumerate(inputs)}, "raw0")

    def run(out: Array, arrays: Sequence[Array]) -> Array:
        return tenon.elementwise(arrays, text, out.dtype, out=out)

    return Fusion(chain, inputs, "elementwise", run)
