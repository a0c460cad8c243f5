"""Functions of arrays as PyTorch's custom operators."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch.utils._pytree import tree_leaves, tree_map_only

import tenon
from tenon import Array, _operations
from tenon.torch import _exchange
from tenon.torch._lowerings import lowering
from tenon.torch._schemas import Signature


def _place_of(name: str, arguments: Sequence[object]) -> torch.device:
    places = {each.device for each in tree_leaves(arguments) if isinstance(each, torch.Tensor)}
    if len(places) != 1:
        found = " and ".join(sorted(map(str, places))) or "none"
        raise tenon.InvalidArgumentError(f"{name} needs tensors on one device, and has {found}")
    return places.pop()


def custom_op(name: str) -> Callable[[Callable[..., Any]], Any]:
    """Makes the operator `namespace::name` of an annotated function from arrays to new arrays.

    The function must not write its inputs, read their values on the host, or keep what it
    computes from them. Its keyword-only parameters are left out. The result is what
    `torch.library.custom_op` gives.
    """
    return lambda function: _define(name, function, Signature(function))


def _trace(
    call: Callable[..., Any], inputs: Sequence[object], device: tenon.Device, place: torch.device
) -> Any:
    """Empty tensors like the call's results, from a recording of it.

    The recording runs only if the function keeps an array, as a cache does. That one would
    otherwise never be written.
    """

    def describe(result: Any) -> Any:
        if not isinstance(result, Array):
            return type(result)(map(describe, result))
        return torch.empty(result.shape, dtype=getattr(torch, result.dtype.name), device=place)

    failure = None
    with tenon.Graph(device) as graph:
        try:
            results = describe(call(*inputs))
        except BaseException as error:  # noqa: BLE001  It may have filled its cache by then.
            failure = error
    try:
        if graph._has_arrays:
            for each in tree_leaves(inputs):
                if isinstance(each, Array):
                    each._upload(np.zeros(each._reach[1], np.uint8))
            graph.replay()
            tenon.current_stream(device).synchronize()
    except tenon.Error as error:
        raise type(error)(
            "the operator keeps an array, so tracing ran it on zeros, and it failed: "
            f"make that array before compiling. {error}",
            error.status,
        ) from failure
    if failure:
        raise failure
    return results


def _define(
    name: str, function: Callable[..., Any], signature: Signature, numbers: Sequence[str] = ()
) -> Any:
    def call(*arguments: object) -> Any:
        given = tree_map_only(torch.dtype, _exchange.element_type, arguments)
        return signature.pack(function(*signature.restore_defaults(given)))

    def run(*arguments: object) -> Any:
        place = _place_of(name, arguments)
        device = _exchange.device_of(place)
        with _exchange.in_order(place, device):
            inputs = tree_map_only(torch.Tensor, lambda x: _exchange.as_array(x, device), arguments)
            taken = [each for each in tree_leaves(inputs) if isinstance(each, Array)]

            def export(result: Array) -> torch.Tensor:
                if not result.is_contiguous() or any(map(result._overlaps, taken)):
                    result = result.clone()
                taken.append(result)
                return torch.from_dlpack(result)

            return tree_map_only(Array, export, call(*inputs))

    def describe(*arguments: object) -> Any:
        place = _place_of(name, arguments)
        device = _exchange.device_of(torch.device("cpu") if place.type == "meta" else place)
        arguments = tree_map_only(torch.SymInt, int, arguments)
        arguments = tree_map_only(torch.SymFloat, float, arguments)
        inputs = tree_map_only(torch.Tensor, lambda x: _exchange.empty_like(x, device), arguments)
        return _trace(call, inputs, device, place)

    def lower(out: Any, *arguments: object) -> None:
        for place, result in zip(tree_leaves(out), tree_leaves(call(*arguments)), strict=True):
            if place is not None:
                place.copy_(result)

    overload = "_".join(["Scalar", *numbers]) if numbers else "default"
    full_name = f"{name}.{overload}" if numbers else name
    schema = signature.schema(numbers)
    operator = torch.library.custom_op(full_name, run, mutates_args=(), schema=schema)
    operator.register_fake(describe)
    namespace, _, short_name = name.partition("::")
    lowering(getattr(getattr(getattr(torch.ops, namespace), short_name), overload))(lower)
    return operator


def define_library() -> None:
    """Defines `torch.ops.tenon.NAME` for each operation that takes its device from a tensor."""
    for name in _operations.__all__:
        function = getattr(_operations, name)
        if "device" not in inspect.signature(function).parameters:
            signature = Signature(function)
            for numbers in ((), *signature.ways_to_give_numbers()):
                _define(f"tenon::{name}", function, signature, numbers)
