"""A face's looks, as the reader gives them, and how alike two are."""

import ctypes

import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.kernels.library import address, kernel
from edge.kernels.sizes import LOOKS_ONE, LOOKS_SIZE

Looks = bytes  # see `source/looks.py`

LOOKS_BYTES = 2 * LOOKS_SIZE

_normalise = kernel("looks", "normalise", 2)
_blend = kernel("looks", "blend", 3, floats=1)
_closest = kernel("looks", "closest", 3)
_Buffer = ctypes.c_char * LOOKS_BYTES


def looks_of(outputs: NDArray[np.float32]) -> Looks:
    _normalise(address(outputs, np.float32, (LOOKS_SIZE,)), looks := _Buffer())
    return looks.raw


def blend(old: Looks, new: Looks, share: float) -> Looks:
    """The looks that lie this share of the way from the old to the new."""
    if not len(old) == len(new) == LOOKS_BYTES:
        raise InputError(f"looks are {LOOKS_BYTES} bytes")
    _blend(old, new, looks := _Buffer(), share)
    return looks.raw


def similarity(views: bytes, looks: Looks) -> float:
    """From -1 to 1, to the closest of any number of looks that have been joined; -1 if there is none."""
    if len(looks) != LOOKS_BYTES:
        raise InputError(f"looks are {LOOKS_BYTES} bytes")
    return _closest(views, len(views) // LOOKS_BYTES, looks) / LOOKS_ONE**2
