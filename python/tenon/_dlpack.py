"""Sharing memory with other libraries, by the DLPack protocol."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from tenon import _native

if TYPE_CHECKING:
    from tenon._array import Array

_CPU, _CUDA, _CUDA_HOST, _ROCM, _ROCM_HOST, _CUDA_MANAGED = 1, 2, 3, 10, 11, 13
_DEVICE_TYPES = {"cpu": _CPU, "nvidia": _CUDA, "amd": _ROCM}
_PLUGINS = {code: plugin for plugin, code in _DEVICE_TYPES.items()}
_PLUGINS |= {_CUDA_HOST: "cpu", _ROCM_HOST: "cpu", _CUDA_MANAGED: "nvidia"}
_NO_ORDERING = -1


def is_foreign_tensor(data: object) -> bool:
    return hasattr(data, "__dlpack__") and not isinstance(data, np.ndarray | _native.ArrayBase)


def place_of(device: _native.Device) -> tuple[int, int]:
    plugin, _, index = device.id.partition(":")
    if plugin not in _DEVICE_TYPES:
        raise BufferError(f"DLPack cannot share the memory of {device}: use the array's to('cpu')")
    return _DEVICE_TYPES[plugin], int(index)


def _default_stream(device: _native.Device) -> int:
    """DLPack's number for the vendor's null stream."""
    return 1 if place_of(device)[0] == _CUDA else 0


def _current_stream(device: _native.Device) -> int | None:
    if place_of(device)[0] == _CPU:
        return None
    return _native.current_stream(device).native or _default_stream(device)


@functools.cache
def lasting_stream(device: _native.Device, native: int) -> _native.Stream:
    """Wraps a stream that is never destroyed. The pool then reuses nothing ahead of its work."""
    return _native.Stream(device, native=native)


def _hand_over(device: _native.Device, stream: int | None) -> None:
    """Lets the consumer's `stream` see the current stream's work."""
    ours, default = _current_stream(device), _default_stream(device)
    theirs = default if stream is None else stream
    if ours is not None and theirs in (ours, _NO_ORDERING):
        return
    if ours is not None and theirs == default:
        lasting_stream(device, 0).wait_stream(_native.current_stream(device))
    else:  # Any other stream might be destroyed before a wrapper is, so the host waits.
        _native.current_stream(device).synchronize()


def from_dlpack(tensor: Any) -> Array:
    """Shares another library's array. The current stream sees the work queued on it so far."""
    if not hasattr(tensor, "__dlpack_device__"):
        raise TypeError(f"{type(tensor).__name__} does not speak DLPack: tenon.asarray() copies")
    device_type, index = tensor.__dlpack_device__()
    if device_type not in _PLUGINS:
        raise BufferError(f"Tenon cannot share the memory of DLPack's device type {device_type}")
    plugin = _PLUGINS[device_type]
    device = _native.Device(plugin if plugin == "cpu" else f"{plugin}:{index}")
    stream = _current_stream(device)
    try:
        capsule = tensor.__dlpack__(stream=stream, max_version=(1, 1))
    except TypeError:  # A library from before DLPack 1.0.
        capsule = tensor.__dlpack__(stream=stream)
    return _native.import_capsule(capsule, device)


def to_capsule(
    array: Array,
    stream: int | None,
    max_version: tuple[int, int] | None,
    place: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    if place is not None and tuple(place) == (_CPU, 0) and copy is not False:
        moved = array.to("cpu")
        array, copy = moved, copy and moved is array
    if place is not None and tuple(place) != place_of(array.device):
        raise BufferError(f"the array is on {array.device}, and not on DLPack's device {place}")
    # PyTorch ends the process at a negative stride, and nothing tells who the consumer is.
    descends = array._reach[0] > 0
    if descends and copy is False:
        raise BufferError("a view with a negative stride cannot be shared: export its contiguous()")
    if copy or descends:
        array = array.clone()
    elif min(array.strides, default=0) < 0:  # Such an axis is never stepped along.
        array = array.as_strided(array.shape, [*map(abs, array.strides)])
    if array._is_read_only and (max_version is None or max_version < (1, 0)):
        raise BufferError("the array is read-only, which DLPack can say only from version 1.0")

    _hand_over(array.device, stream)
    return _native.lend(array, *place_of(array.device)).__dlpack__(max_version=max_version)
