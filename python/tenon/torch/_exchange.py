"""PyTorch's tensors as Tenon's arrays, and its streams as Tenon's."""

import contextlib
import functools
from collections.abc import Iterator

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook
from torch.utils.dlpack import to_dlpack
from torch.utils.weak import WeakIdKeyDictionary

import tenon
from tenon import Array, Device, DType, _dlpack, _native

# For each parameter and device, the state in which it was copied there, and the copy.
_resident = WeakIdKeyDictionary()


def _forget_copies(optimizer: torch.optim.Optimizer, *_: object) -> None:
    """A fused optimizer changes its parameters, and leaves their versions as they were."""
    for group in optimizer.param_groups:
        for parameter in group["params"]:
            _resident.pop(parameter, None)


register_optimizer_step_post_hook(_forget_copies)


def element_type(dtype: torch.dtype) -> DType:
    return DType(dtype)


@functools.cache
def device_of(place: torch.device) -> Device:
    """The device that shares the memory of tensors that are in `place`."""
    if place.type == "cpu":
        return Device("cpu")
    if place.type == "cuda":
        return Device(f"{'amd' if torch.version.hip else 'nvidia'}:{place.index}")
    raise tenon.InvalidArgumentError(f"Tenon cannot reach tensors on {place}: move them to the CPU")


@contextlib.contextmanager
def in_order(place: torch.device, device: Device) -> Iterator[None]:
    """Puts the block's work on `device` in order with PyTorch's on tensors in `place`."""
    if place.type == "cuda":
        with torch.cuda.device(place):
            if torch.cuda.is_current_stream_capturing():
                raise tenon.InvalidArgumentError(
                    "a CUDA graph cannot capture Tenon's work, whose memory it would not keep: "
                    "call this outside the capture"
                )
            with _dlpack.lasting_stream(device, torch.cuda.current_stream().cuda_stream):
                yield
    else:
        try:
            yield
        finally:
            tenon.current_stream(device).synchronize()


def _share(tensor: torch.Tensor) -> Array:
    """For work inside `in_order`, which on a GPU needs no events: it is on PyTorch's own stream."""
    capsule = to_dlpack(tensor.detach())
    return _native.import_capsule(capsule, device_of(tensor.device), shares_stream=tensor.is_cuda)


def _span(tensor: torch.Tensor) -> int:
    """How many elements there are from the first to the last."""
    steps = zip(tensor.shape, tensor.stride(), strict=True)
    return 1 + sum((extent - 1) * stride for extent, stride in steps) if tensor.numel() else 0


def empty_like(tensor: torch.Tensor, device: Device) -> Array:
    """An array of the tensor's type, shape and strides. The tensor may be a fake one."""
    memory = tenon.empty(int(_span(tensor)), element_type(tensor.dtype), device)
    return memory.as_strided([*map(int, tensor.shape)], [*map(int, tensor.stride())])


def _is_aligned(tensor: torch.Tensor) -> bool:
    """Weights that are mapped from a file may not be."""
    return bool(tensor.data_ptr() % tensor.element_size() == 0)


def as_array(tensor: torch.Tensor, device: Device) -> Array:
    """The tensor's own memory if the device can use it, and otherwise a copy with its strides.

    The copy of a parameter is kept until the parameter changes.
    """
    if device == device_of(tensor.device) and _is_aligned(tensor):
        return _share(tensor)
    if not isinstance(tensor, torch.nn.Parameter) or tensor.is_inference():
        return _copy_to(tensor, device)
    state = (tensor._version, tensor.data_ptr(), tensor.dtype, tensor.shape, tensor.stride())
    copies: dict[Device, tuple[object, Array]] = _resident.setdefault(tensor, {})
    if device not in copies or copies[device][0] != state:
        copies[device] = state, _copy_to(tensor, device)
    return copies[device][1]


def _copy_to(tensor: torch.Tensor, device: Device) -> Array:
    span = tensor.detach().as_strided([_span(tensor)], [1])
    memory = tenon.asarray(span if _is_aligned(span) else span.clone(), device=device)
    return memory.as_strided(tensor.shape, tensor.stride())


def download(array: Array, dtype: torch.dtype) -> torch.Tensor:
    """A copy on the CPU, with the same strides."""
    tensor = torch.empty_strided(array.shape, array.strides, dtype=dtype, device="cpu")
    run = [_span(tensor)], [1]
    with in_order(tensor.device, device_of(tensor.device)):
        _share(tensor).as_strided(*run).copy_(array.as_strided(*run))
    return tensor
