"""The array: a strided view of a device's memory."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tenon import _creation, _dlpack, _native, _operations, _views
from tenon._dtypes import DType
from tenon._errors import InvalidArgumentError


def _operators(name: str, **attributes: str) -> tuple[Callable[[Array, Array | float], Array], ...]:
    """An operation as `self op other`, `other op self` and `self op= other`."""
    operation: Callable[..., Array] = getattr(_operations, name)
    return (
        lambda self, other: operation(self, other, **attributes),
        lambda self, other: operation(other, self, **attributes),
        lambda self, other: operation(self, other, **attributes, out=self),
    )


def _comparison(name: str) -> Callable[[Array, object], Any]:
    operation = getattr(_operations, name)
    operands = (_native.ArrayBase, int, float, np.generic, np.ndarray)
    return lambda self, other: (
        operation(self, other) if isinstance(other, operands) else NotImplemented
    )


class Array(_native.ArrayBase):
    """Made by `asarray`, `empty`, `from_dlpack` or an operation. Strides count elements."""

    __slots__ = ()
    __array_ufunc__ = None  # NumPy's operators then leave an Array to ours.

    @property
    def dtype(self) -> DType:
        return DType(self._dtype)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def is_contiguous(self) -> bool:
        return _views.is_dense(self.shape, self.strides)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array without axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, key: Any) -> Array:
        return self.as_strided(*_views.index_layout(self.shape, self.strides, key))

    def __setitem__(self, key: Any, value: Any) -> None:
        self[key].copy_(value)

    def reshape(self, shape: _views.Shape, *more: int) -> Array:
        """A view if the array is contiguous, and otherwise a copy."""
        resolved = _views.resolve_shape(_views.as_shape(shape) + more, self.shape)
        return self.contiguous().as_strided(resolved, _views.dense_strides(resolved))

    def permute(self, axes: _views.Shape, *more: int) -> Array:
        order = [_views.resolve_axis(axis, self.ndim) for axis in _views.as_shape(axes) + more]
        if sorted(order) != list(range(self.ndim)):
            raise InvalidArgumentError(f"{order} must name each of the {self.ndim} axes once")
        shape, strides = self.shape, self.strides
        return self.as_strided([shape[axis] for axis in order], [strides[axis] for axis in order])

    def transpose(self, axis0: int = -2, axis1: int = -1) -> Array:
        order = list(range(self.ndim))
        axis0, axis1 = (_views.resolve_axis(axis, self.ndim) for axis in (axis0, axis1))
        order[axis0], order[axis1] = axis1, axis0
        return self.permute(order)

    @property
    def T(self) -> Array:
        return self.permute(range(self.ndim)[::-1])

    def contiguous(self) -> Array:
        return self if self.is_contiguous() else self.clone()

    def clone(self) -> Array:
        return _creation.empty(self.shape, self.dtype, self.device).copy_(self)

    def astype(self, dtype: DTypeLike) -> Array:
        """The array itself, if it has that type."""
        return self if DType(dtype) is self.dtype else _operations.cast(self, dtype)

    def to(self, device: _native.Device | str) -> Array:
        """The array itself, if it is there. A copy between devices waits for both."""
        if _native.Device(device) == self.device:
            return self
        return _creation.empty(self.shape, self.dtype, device).copy_(self)

    def copy_(self, source: Any) -> Array:
        """Overwrites the elements with `source`, converted and broadcast. Gives the array."""
        if _dlpack.is_foreign_tensor(source):
            source = _creation.asarray(source, device=self.device)
        elif not isinstance(source, Array):
            host = np.asarray(source, self.dtype, order="C")
            if host.shape == self.shape and self.is_contiguous():
                self._upload(host.reshape(-1).view(np.uint8))
                return self
            source = _creation.asarray(host, device=self.device)
        source = source.astype(self.dtype)
        if source.device == self.device and self._overlaps(source):
            source = source.clone()
        is_direct = source.is_contiguous() or source.device != self.device
        if is_direct and source.shape == self.shape and self.is_contiguous():
            self._copy_bytes(source.contiguous())
            return self
        return _operations.broadcast_to(source.to(self.device), self.shape, out=self)

    def _overlaps(self, other: Array) -> bool:
        (before, size), (other_before, other_size) = self._reach, other._reach
        return -other_size < (other.data_ptr() - other_before) - (self.data_ptr() - before) < size

    def numpy(self) -> NDArray[Any]:
        """A copy on the host, after the current stream's work."""
        before, size = self._reach
        if size > 2 * self.nbytes + 2**20:
            return self.clone().numpy()
        data = np.empty(size, np.uint8)
        self._download(data)
        strides = [stride * self.dtype.itemsize for stride in self.strides]
        return np.asarray(np.ndarray(self.shape, self.dtype, data, before, strides), order="C")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("this copies: numpy.from_dlpack() shares an array on the CPU")
        return np.asarray(self.numpy(), dtype)

    def tolist(self) -> Any:
        return self.numpy().tolist()

    def item(self) -> Any:
        if self.size != 1:
            raise InvalidArgumentError(f"an array of shape {self.shape} is not one number")
        return self.numpy().item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __repr__(self) -> str:
        values = np.array2string(self.numpy(), separator=", ", prefix="Array(")
        return f"Array({values}, dtype={self.dtype!s}, device='{self.device}')"

    def __format__(self, specification: str) -> str:
        return format(self.item(), specification) if specification else repr(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles and copies hold the values, and the device's id."""
        return _creation.asarray, (self.numpy(), None, self.device.id)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.place_of(self.device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return _dlpack.to_capsule(self, stream, max_version, dl_device, copy)

    def __neg__(self) -> Array:
        return _operations.neg(self)

    def __abs__(self) -> Array:
        return _operations.abs(self)

    def __invert__(self) -> Array:
        return _operations.bitwise_not(self)

    def __matmul__(self, other: Array) -> Array:
        return _operations.matmul(self, other)

    sum = _operations.sum
    mean = _operations.mean
    prod = _operations.prod
    min = _operations.min
    max = _operations.max
    argmin = _operations.argmin
    argmax = _operations.argmax

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("sub")
    __mul__, __rmul__, __imul__ = _operators("mul")
    __truediv__, __rtruediv__, __itruediv__ = _operators("div")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("div", rounding_mode="floor")
    __mod__, __rmod__, __imod__ = _operators("remainder")
    __pow__, __rpow__, __ipow__ = _operators("pow")
    __and__, __rand__, __iand__ = _operators("bitwise_and")
    __or__, __ror__, __ior__ = _operators("bitwise_or")
    __xor__, __rxor__, __ixor__ = _operators("bitwise_xor")
    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = (
        _comparison("eq"),
        _comparison("ne"),
        _comparison("lt"),
        _comparison("le"),
        _comparison("gt"),
        _comparison("ge"),
    )
    __hash__ = object.__hash__


_native.set_array_class(Array)
