"""Element types, and their counterparts in NumPy."""

from __future__ import annotations

import enum
import numbers
import operator
from typing import Any

import ml_dtypes  # noqa: F401  It gives NumPy bfloat16 and the fp8 types.
import numpy as np
from numpy.typing import DTypeLike


class DType(enum.Enum):
    """An element type. Its name is NumPy's and PyTorch's, and its value is the one in kernels."""

    bool = "bool"
    int8 = "i8"
    int16 = "i16"
    int32 = "i32"
    int64 = "i64"
    uint8 = "u8"
    uint16 = "u16"
    uint32 = "u32"
    uint64 = "u64"
    float16 = "f16"
    bfloat16 = "bf16"
    float32 = "f32"
    float64 = "f64"
    float8_e4m3fn = "f8_e4m3fn"
    float8_e4m3fnuz = "f8_e4m3fnuz"
    float8_e5m2 = "f8_e5m2"
    float8_e5m2fnuz = "f8_e5m2fnuz"
    float8_e3m4 = "f8_e3m4"

    @classmethod
    def _missing_(cls, value: Any) -> DType:
        try:
            if type(value).__module__ == "torch":
                return cls[str(value).removeprefix("torch.")]
            return cls["" if value is None else np.dtype(value).name]  # To NumPy, None is float64.
        except (KeyError, TypeError):
            known = ", ".join(cls.__members__)
            raise TypeError(f"Tenon has no element type {value!r}: it has {known}") from None

    @property
    def dtype(self) -> np.dtype[Any]:
        """NumPy's type. By this attribute, NumPy takes a DType wherever it takes its own."""
        return np.dtype(self._name_)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    def __repr__(self) -> str:
        return self.name

    __str__ = __repr__


def as_dtype(value: DTypeLike | None) -> str | None:
    """An operation's attribute."""
    return None if value is None else DType(value)._value_


def encode(value: Any, dtype: str, size: int, parameter: str) -> bytes:
    """A kernel's argument, where the extension has no direct way to convert it."""
    if dtype == "opaque":
        try:
            data = bytes(memoryview(value))
        except TypeError:
            raise TypeError(
                f"{parameter} takes bytes, a ctypes structure or a NumPy record, "
                f"and was given {type(value).__name__}"
            ) from None
        if len(data) != size:
            raise TypeError(f"{parameter} has {size} bytes, and was given {len(data)}")
        return data
    if dtype[0] in "iu" and isinstance(value, numbers.Integral):
        try:
            return operator.index(value).to_bytes(size, "little", signed=dtype[0] == "i")
        except OverflowError:
            raise OverflowError(f"{parameter} cannot hold {value}") from None
    is_bool = dtype == "bool" and isinstance(value, np.bool_)
    if is_bool or ("f" in dtype and isinstance(value, numbers.Real)):
        return np.array(value, DType(dtype)).tobytes()
    raise TypeError(f"{parameter} cannot take {type(value).__name__}")
