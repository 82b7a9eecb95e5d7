"""The face check's input: square crops of log luma, turned upright and scaled to a standard contrast."""

import ctypes
from collections.abc import Sequence
from struct import Struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.frame import Frame, Pixels
from edge.kernels.library import address, kernel

SPAN = 1.7  # face widths across a crop
MAX_SIDE = 48
TEMPLATE_SIDE, TEMPLATE_SPAN = 18, 1.275

_cut_crops = kernel("crops", "cut_crops", 5)
_align = kernel("alignment", "align", 3)
_WINDOW, _MATCH = Struct("4d"), Struct("5d")


class Pose(NamedTuple):
    """Where a face is. Points are complex, x + yj in pixels, so that one product both scales and tilts."""

    centre: complex
    across: complex  # from the left cheek to the right: its length is the width, its angle the clockwise tilt


#: A pose; the correlation over the face there (likeness, -1 to 1); and the median difference in levels, once motion
#: and light are allowed for (misfit).
Match = tuple[Pose, float, float]


class Crops:
    """Room for `count` crops, `side` pixels square. In each, 128 is the mean of the middle and 32 its deviation."""

    def __init__(self, count: int, side: int, span: float = SPAN) -> None:
        if not 4 <= side <= MAX_SIDE:
            raise InputError(f"a crop is 4 to {MAX_SIDE} pixels wide, not {side}")
        self._count, self._side, self._span = count, side, span
        self._pixels = np.zeros((count, 1, side, side), np.uint8)
        self._address = address(self._pixels, np.uint8, (count, 1, side, side))

    @property
    def pixels(self) -> Pixels:
        return self._pixels

    def cut(self, frame: Frame, poses: Sequence[Pose]) -> None:
        """Fill the first crops, one for each pose."""
        if len(poses) > self._count:
            raise InputError(f"there is room for {self._count} crops, not {len(poses)}")
        span = self._span
        windows = b"".join(
            [_WINDOW.pack(c.real, c.imag, span * across.real, span * across.imag) for c, across in poses]
        )
        _cut_crops(frame.layout, windows, len(poses), self._side, self._address)


class Template(Crops):
    """A face as it looked in one frame, to be found again in others."""

    def __init__(self, frame: Frame, pose: Pose) -> None:
        super().__init__(1, TEMPLATE_SIDE, TEMPLATE_SPAN)
        self.cut(frame, (pose,))
        self._window = (ctypes.c_double * 5)()

    def find(self, frame: Frame, centre: complex, across: complex) -> Match:
        """The best match near this pose."""
        across *= TEMPLATE_SPAN
        _WINDOW.pack_into(self._window, 0, centre.real, centre.imag, across.real, across.imag)
        likeness = _align(frame.layout, self._address, self._window)
        x, y, right, down, misfit = _MATCH.unpack(self._window)
        return Pose(complex(x, y), complex(right, down) / TEMPLATE_SPAN), likeness / 65536, misfit


def cut_crops(frame: Frame, poses: NDArray[np.float64], side: int) -> Pixels:
    """Crops (n, 1, side, side) for poses (n, 4): x, y and face width in pixels, and clockwise tilt in radians."""
    x, y, width, tilt = poses.T
    crops = Crops(len(poses), side)
    crops.cut(frame, list(map(Pose, (x + 1j * y).tolist(), (width * np.exp(1j * tilt)).tolist())))
    return crops.pixels
