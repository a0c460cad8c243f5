"""Tenon: arrays, a kernel library and your own C++ kernels, on any device."""

import atexit as _atexit
import builtins as _builtins
import sys as _sys
import typing as _typing

from tenon import _installation, _native
from tenon._array import Array as Array
from tenon._creation import asarray as asarray
from tenon._creation import empty as empty
from tenon._creation import full as full
from tenon._creation import ones as ones
from tenon._creation import zeros as zeros
from tenon._dlpack import from_dlpack as from_dlpack
from tenon._dtypes import DType as DType
from tenon._errors import CompilationError as CompilationError
from tenon._errors import Error as Error
from tenon._errors import InvalidArgumentError as InvalidArgumentError
from tenon._errors import KernelError as KernelError
from tenon._errors import NotCertifiedError as NotCertifiedError
from tenon._errors import OutOfMemoryError as OutOfMemoryError
from tenon._installation import conform as conform
from tenon._installation import prefix as prefix
from tenon._native import Device as Device
from tenon._native import Event as Event
from tenon._native import Graph as Graph
from tenon._native import Kernel as Kernel
from tenon._native import Module as Module
from tenon._native import Stream as Stream
from tenon._native import current_stream as current_stream
from tenon._native import devices as devices
from tenon._operations import *

__version__ = _native.version()

bool_ = DType.bool
int8, int16, int32, int64 = DType.int8, DType.int16, DType.int32, DType.int64
uint8, uint16, uint32, uint64 = DType.uint8, DType.uint16, DType.uint32, DType.uint64
float16, bfloat16, float32, float64 = DType.float16, DType.bfloat16, DType.float32, DType.float64
float8_e4m3fn, float8_e4m3fnuz = DType.float8_e4m3fn, DType.float8_e4m3fnuz
float8_e5m2, float8_e5m2fnuz = DType.float8_e5m2, DType.float8_e5m2fnuz
float8_e3m4 = DType.float8_e3m4


def synchronize() -> None:
    """Waits for all the work on every device in use."""
    for device in _native.devices_in_use():
        device.synchronize()


def _finish() -> None:
    """Queued work may still print, fail, or use memory that the interpreter is about to free."""
    for device in _native.devices_in_use():
        try:
            device.synchronize()
        except Error as error:
            if error.status != "forked":
                _native.fail_at_exit()
                print(f"tenon.{type(error).__name__}: {error}", file=_sys.stderr)


# Tracebacks and pickles then name these as users do, wherever they are defined.
for _public in list(globals().values()):
    if isinstance(_public, type) or _public is asarray:
        _public.__module__ = __name__

# `import *` leaves Python's own `sum` and `max` alone. A type checker would take them for private.
if not _typing.TYPE_CHECKING:
    __all__ = [name for name in dir() if name[0] != "_" and name not in vars(_builtins)]

_installation.find_vendor_plugins()
_atexit.register(_finish)
