"""New arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from tenon import _dlpack, _native, _operations
from tenon._dtypes import DType
from tenon._native import Device
from tenon._views import Shape, as_shape

if TYPE_CHECKING:
    from tenon._array import Array

_ARITHMETIC = ("add", "sub", "mul", "div")  # These keep the precision of an input without axes.
_HALVES = (DType.float16, DType.bfloat16)


def empty(
    shape: Shape, dtype: DTypeLike = DType.float32, device: Device | str | None = None
) -> Array:
    """Uninitialised elements."""
    return _native.allocate(as_shape(shape), DType(dtype)._value_, device)


def full(
    shape: Shape, value: float, dtype: DTypeLike | None = None, device: Device | str | None = None
) -> Array:
    """Without `dtype`, a bool gives bool, an integer int64, and anything else float32."""
    if dtype is None and isinstance(value, bool):
        dtype = DType.bool
    number = int(value) if isinstance(value, bool) else value
    return _operations.fill(as_shape(shape), number, dtype, device=device)


def zeros(
    shape: Shape, dtype: DTypeLike = DType.float32, device: Device | str | None = None
) -> Array:
    return full(shape, 0, dtype, device)


def ones(
    shape: Shape, dtype: DTypeLike = DType.float32, device: Device | str | None = None
) -> Array:
    return full(shape, 1, dtype, device)


def asarray(data: Any, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
    """Copies numbers, lists, or another library's array. Python's floats become float32.

    An Array stays on its device unless one is given, and is copied only if it must be.
    """
    if isinstance(data, _native.ArrayBase):
        array: Array = data  # type: ignore[assignment]
        array = array if device is None else array.to(device)
        return array if dtype is None else array.astype(dtype)
    if _dlpack.is_foreign_tensor(data):
        shared = _dlpack.from_dlpack(data)
        copy = empty(shared.shape, shared.dtype if dtype is None else dtype, device).copy_(shared)
        _native.current_stream(shared.device).synchronize()  # The caller may now change `data`.
        return copy
    host = np.asarray(data, None if dtype is None else DType(dtype))
    has_type = dtype is not None or hasattr(data, "dtype")
    element = host.dtype if has_type or host.dtype != np.float64 else DType.float32
    return empty(host.shape, element, device).copy_(host)


def run_with_numbers(
    operation: str, inputs: tuple[Any, ...], attributes: dict[str, object], out: Any, *rest: Any
) -> Any:
    """`_native.run`, with an array without axes for each number among the inputs."""
    arrays: list[Any] = [each for each in inputs if isinstance(each, _native.ArrayBase)]
    peer = arrays[-1] if arrays else None
    if operation in _ARITHMETIC and peer is not None and not peer.shape and peer.dtype in _HALVES:
        # Only an array with axes keeps its type beside a float32, so this one is given an axis.
        inputs = tuple(peer[None] if each is peer else each for each in inputs)
        place = out[None] if isinstance(out, _native.ArrayBase) else out  # type: ignore[index]
        result = run_with_numbers(operation, inputs, attributes, place, *rest)
        return result[0] if out is None else out

    def convert(value: Any) -> Any:
        if value is None or isinstance(value, _native.ArrayBase):
            return value
        value = value.item() if isinstance(value, np.generic) else value
        if not isinstance(value, int | float):
            raise TypeError(
                f"{operation}: an input must be a tenon.Array or a number, and is "
                f"{type(value).__name__}: tenon.asarray() copies it, tenon.from_dlpack() shares it"
            )
        return asarray(value, _type_beside(value, peer), None if peer is None else peer.device)

    return _native.run(operation, tuple(map(convert, inputs)), attributes, out, *rest)


def _type_beside(number: float, peer: Array | None) -> DType | None:
    """A number does not widen an array of its own kind."""
    if peer is None or isinstance(number, bool) or peer.dtype is DType.bool:
        return None
    if "float" not in peer.dtype.name:
        is_exact = peer.ndim == 0 or peer.dtype.name.startswith("u")
        return peer.dtype if isinstance(number, int) and is_exact else None
    # Beside a narrow float with axes, float32 keeps the number's precision for the arithmetic.
    return DType.float32 if peer.ndim > 0 and peer.dtype in _HALVES else peer.dtype
