"""The schemas of PyTorch's operators, from the annotations of functions."""

import inspect
import itertools
import json
import math
import types
import typing
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from tenon import Array, DType

# A parameter takes the first of these that its annotation allows.
_TYPES = {
    Array: "Tensor",
    Sequence[Array]: "Tensor[]",
    Sequence[Array | float]: "Tensor[]",
    DType: "ScalarType",
    Sequence[int]: "int[1]",
    float: "Scalar",
    int: "int",
    bool: "bool",
    str: "str",
}


def _choices(annotation: object) -> tuple[object, ...]:
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    return typing.get_args(annotation) if is_union else (annotation,)


def _spell(default: object, kind: str) -> str | None:
    """The default in a schema, if a schema can hold it."""
    if default is None:
        return "None"
    if kind == "ScalarType" or (isinstance(default, float) and not math.isfinite(default)):
        return None
    if isinstance(default, str):
        return json.dumps(default) if default.isascii() and default.isprintable() else None
    return str(list(default) if isinstance(default, tuple) else default)


class Signature:
    """What PyTorch is told of a function. It leaves out the keyword-only parameters."""

    def __init__(self, function: Callable[..., Any]) -> None:
        # The library imports these two names only for type checkers.
        hints = typing.get_type_hints(function, localns={"Array": Array, "DTypeLike": DType})
        self._results = self._declare_results(hints.get("return"))
        every = inspect.signature(function).parameters.values()
        self._parameters = [each for each in every if each.kind is not each.KEYWORD_ONLY]
        self._choices = {each.name: _choices(hints.get(each.name)) for each in self._parameters}
        self._hidden_defaults = {
            place: each.default
            for place, each in enumerate(self._parameters)
            if each.default is not each.empty and _spell(each.default, self._kind(each)) is None
        }

    @staticmethod
    def _declare_results(annotation: object) -> str:
        parts = typing.get_args(annotation)
        if Array in _choices(annotation):
            return "Tensor"
        if annotation in (list[Array], tuple[Array, ...]):
            return "Tensor[]"
        if typing.get_origin(annotation) is tuple and len(parts) > 1 and set(parts) == {Array}:
            return f"({', '.join(['Tensor'] * len(parts))})"
        raise TypeError("annotate the result as tenon.Array, or a tuple or list of arrays")

    def _kind(self, parameter: inspect.Parameter) -> str:
        for annotation, kind in _TYPES.items():
            if annotation in self._choices[parameter.name]:
                return kind
        raise TypeError(
            f"annotate '{parameter.name}' as tenon.Array, tenon.DType, int, float, bool, str, "
            "or a Sequence of arrays or integers"
        )

    def _declare(self, parameter: inspect.Parameter, kind: str) -> str:
        name, default = parameter.name, parameter.default
        takes_none = default is None or type(None) in self._choices[name]
        declared = f"{kind}{'?' if takes_none else ''} {name}"
        if default is parameter.empty:
            return declared
        if spelled := _spell(default, kind):
            return f"{declared}={spelled}"
        if takes_none:
            raise TypeError(
                f"PyTorch's schemas cannot hold the default of '{name}', {default!r}, so None "
                "stands for it: make None the default, or take None out of the annotation"
            )
        return f"{kind}? {name}=None"

    def schema(self, numbers: Collection[str] = ()) -> str:
        """With a number in the place of each array that `numbers` names."""
        declared = (
            self._declare(each, "Scalar" if each.name in numbers else self._kind(each))
            for each in self._parameters
        )
        return f"({', '.join(declared)}) -> {self._results}"

    def ways_to_give_numbers(self) -> Iterator[tuple[str, ...]]:
        """The sets of inputs that may be numbers, and still leave a tensor to give the device."""
        arrays = [name for name, choices in self._choices.items() if Array in choices]
        either = [name for name in arrays if float in self._choices[name]]
        for count in range(1, len(arrays)):
            yield from itertools.combinations(either, count)

    def restore_defaults(self, arguments: Sequence[object]) -> list[object]:
        """Where a schema cannot hold a default, None stands for it."""
        return [
            self._hidden_defaults.get(place) if value is None else value
            for place, value in enumerate(arguments)
        ]

    def pack(self, results: Any) -> Any:
        """The function's results, as the schema gives them."""
        if isinstance(results, Array):
            return results
        return list(results) if self._results == "Tensor[]" else tuple(results)
