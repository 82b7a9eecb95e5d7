"""Loads the compiled kernels. They check nothing themselves, so every array goes through `address`."""

import ctypes
import platform
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from edge.errors import InputError, UnavailableError
from edge.memory import data_address

FOLDER = Path(__file__).with_name("lib")


def kernel(module: str, name: str, arguments: int, floats: int = 0) -> Callable[..., int]:
    """The export `name` of `source/<module>.py`.

    It takes so many integers, addresses or read-only `bytes`, and then so many floats.
    """
    function = _load(module)[name]
    function.argtypes = [ctypes.c_void_p] * arguments + [ctypes.c_double] * floats
    function.restype = ctypes.c_int64
    return function


def address(array: NDArray[Any], dtype: DTypeLike, shape: tuple[int, ...]) -> int:
    """Where a C-contiguous array of exactly this dtype and shape begins. The caller keeps the array alive."""
    if not issubclass(type(array), np.ndarray) or array.dtype != dtype or array.shape != shape:
        found = f"{array.dtype} {array.shape}" if isinstance(array, np.ndarray) else type(array).__name__
        raise InputError(f"expected an array of {np.dtype(dtype)} {shape}, not {found}")
    flags = array.flags
    if not (flags.c_contiguous and flags.aligned):
        raise InputError(f"expected a contiguous array, not one with the strides {array.strides}")
    return data_address(array)


@cache
def _load(module: str) -> ctypes.CDLL:
    _require_processor()
    try:
        return ctypes.CDLL(str(FOLDER / f"{module}.so"))
    except OSError as error:
        raise UnavailableError(f"cannot load the compiled kernels; reinstall skintrack ({error})") from error


@cache
def _require_processor() -> None:
    if platform.machine() == "x86_64":
        with Path("/proc/cpuinfo").open() as lines:
            if "avx2" not in next(line for line in lines if line.startswith("flags")).split():
                raise UnavailableError("skintrack needs an x86-64 processor with AVX2, or 64-bit ARM")
