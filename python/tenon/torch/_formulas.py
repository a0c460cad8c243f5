"""ATen's elementwise operations as C++ expressions, which can be fused."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeVar

import torch

aten = torch.ops.aten

Types = Literal["floats", "numbers", "all"]
Writer = TypeVar("Writer", bound=Callable[..., str])


class Term(str):
    """An operand's C++ name. `number` is its value, if that is a constant."""

    number: float | None = None


@dataclass(frozen=True)
class Formula:
    write: Callable[..., str]
    types: Types
    compares: bool
    rounds_numbers: bool


FORMULAS: dict[object, Formula] = {}


def formula(
    *operations: object,
    types: Types = "floats",
    compares: bool = False,
    rounds_numbers: bool = False,
) -> Callable[[Writer], Writer]:
    """Maps ATen overloads to a function from their arguments, in order, to a C++ expression.

    Tensors and numbers arrive as terms of the result's type, or with `compares` of their common
    one. Narrow floats are widened, and a condition or mask stays bool. If that type is not among
    `types`, the operation is left to PyTorch. Numbers and 0-d tensors go straight to the widened
    type, unless the formula `compares` or `rounds_numbers`.
    """

    def register(write: Writer) -> Writer:
        entry = Formula(write, types, compares, compares or rounds_numbers)
        FORMULAS.update(dict.fromkeys(operations, entry))
        return write

    return register


def _each(types: Types, compares: bool = False, **patterns: str) -> None:
    """Maps the functional overloads of each name to a pattern of its arguments."""
    for name, pattern in patterns.items():
        packet = getattr(aten, name)
        names = {"default", "Tensor", "Scalar"}.intersection(packet.overloads())
        overloads = [getattr(packet, each) for each in names]
        on_tensors = [each for each in overloads if "Tensor" in str(each._schema.returns[0].type)]
        formula(*on_tensors, types=types, compares=compares)(pattern.format)


_each(
    "floats",
    ceil="ceil({})",
    cos="cos({})",
    div="{} / {}",
    erf="erf({})",
    exp="exp({})",
    expm1="expm1({})",
    floor="floor({})",
    leaky_relu="select({0} < 0, {0} * {1}, {0})",
    log="log({})",
    log1p="log1p({})",
    reciprocal="1 / {}",
    rsqrt="rsqrt({})",
    sigmoid="sigmoid({})",
    silu="silu({})",
    sin="sin({})",
    sqrt="sqrt({})",
    tanh="tanh({})",
)
_each(
    "numbers",
    abs="abs({})",
    maximum="select({0} > {1} || {0} != {0}, {0}, {1})",
    minimum="select({0} < {1} || {0} != {0}, {0}, {1})",
    mul="{} * {}",
    neg="-{}",
    relu="relu({})",
)
_each(
    "all",
    bitwise_and="{} & {}",
    bitwise_not="~{}",
    bitwise_or="{} | {}",
    logical_and="{} && {}",
    logical_not="!{}",
    logical_or="{} || {}",
    masked_fill="select({1}, {2}, {0})",
)
_each(
    "all",
    compares=True,
    eq="{} == {}",
    ge="{} >= {}",
    gt="{} > {}",
    le="{} <= {}",
    lt="{} < {}",
    ne="{} != {}",
)


@formula(aten.clone.default, aten._to_copy.default, aten.lift_fresh_copy.default, types="all")
@formula(torch.ops.prims.convert_element_type.default, types="all")
def copy(input: Term, *_: object) -> str:
    return input


@formula(aten.add.Tensor, aten.add.Scalar, types="numbers")
def add(input: Term, other: Term, alpha: Term) -> str:
    return f"{input} + {other}" if alpha.number == 1 else f"{input} + {alpha} * {other}"


@formula(aten.sub.Tensor, aten.sub.Scalar, types="numbers")
def sub(input: Term, other: Term, alpha: Term) -> str:
    return f"{input} - {other}" if alpha.number == 1 else f"{input} - {alpha} * {other}"


@formula(aten.rsub.Tensor, aten.rsub.Scalar, types="numbers")
def rsub(input: Term, other: Term, alpha: Term) -> str:
    return sub(other, input, alpha)


@formula(aten.pow.Tensor_Scalar, aten.pow.Tensor_Tensor, aten.pow.Scalar, rounds_numbers=True)
def power(input: Term, exponent: Term) -> str:
    shortcuts: dict[float | None, str] = {
        -0.5: f"rsqrt({input})",
        0.5: f"sqrt({input})",
        2: f"{input} * {input}",
        3: f"{input} * {input} * {input}",
    }
    return shortcuts.get(exponent.number, f"pow({input}, {exponent})")


@formula(aten.clamp.default, aten.clamp.Tensor, aten.hardtanh.default, types="numbers")
def clamp(input: Term, low: Term | None, high: Term | None) -> str:
    value: str = input
    for bound, beyond in ((low, "<"), (high, ">")):
        if bound is not None:
            value = f"select({value} {beyond} {bound} || {bound} != {bound}, {bound}, {value})"
    return value


@formula(aten.gelu.default)
def gelu(input: Term, approximate: str) -> str:
    return f"gelu_tanh({input})" if approximate == "tanh" else f"gelu({input})"


@formula(aten.where.self, types="all")
def where(condition: Term, input: Term, other: Term) -> str:
    return f"select({condition}, {input}, {other})"
