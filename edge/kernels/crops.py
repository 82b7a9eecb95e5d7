"""The face networks' input: square crops of log luma, turned upright and scaled to a standard contrast."""

from collections.abc import Sequence
from struct import Struct
from typing import NamedTuple

import numpy as np

from edge.errors import InputError
from edge.frame import Frame, Pixels
from edge.kernels.library import address, kernel
from edge.kernels.sizes import MAX_SIDE

_cut_crops = kernel("crops", "cut_crops", 6)
_pack_window = Struct("4d").pack


class FaceBox(NamedTuple):
    """Where a face is. Points are complex, x + yj in pixels, so that one product both scales and tilts."""

    centre: complex
    across: complex  # from the left cheek to the right: its length is the width, its angle the clockwise tilt


class Crops:
    """Room for `count` crops, `side` pixels and `span` face widths square.

    In each, 128 is the mean of the middle and 32 its deviation. `rough` ones, for a search, touch less of the frame.
    """

    def __init__(self, count: int, side: int, span: float, rough: bool = False) -> None:
        if not 4 <= side <= MAX_SIDE:
            raise InputError(f"a crop is 4 to {MAX_SIDE} pixels wide, not {side}")
        self._count, self._side, self._span, self._rough = count, side, span, int(rough)
        self._pixels = np.zeros((count, 1, side, side), np.uint8)
        self._address = address(self._pixels, np.uint8, (count, 1, side, side))

    @property
    def pixels(self) -> Pixels:
        return self._pixels

    def cut(self, frame: Frame, boxes: Sequence[FaceBox]) -> None:
        """Fill the first crops, one for each box."""
        if len(boxes) > self._count:
            raise InputError(f"there is room for {self._count} crops, not {len(boxes)}")
        span, windows = self._span, b""
        for centre, across in boxes:
            windows += _pack_window(centre.real, centre.imag, span * across.real, span * across.imag)
        _cut_crops(frame.layout, windows, len(boxes), self._side, self._rough, self._address)
