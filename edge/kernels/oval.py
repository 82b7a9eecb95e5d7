"""The part of a mask that lies on a face."""

import ctypes
from struct import Struct

import numpy as np

from edge.frame import Pixels
from edge.kernels.crops import FaceBox
from edge.kernels.grid import Grid
from edge.kernels.library import address, kernel

# Inside the outline, so that ears, hair, neck and a hand beside the cheek stay out.
HALF_WIDTH = 0.44  # face widths
HEIGHT_TO_WIDTH = 1.2

_clip = kernel("oval", "clip", 6)
_OVAL = Struct("5d")
_SUMS = Struct("6q")


class Oval:
    """Clips one grid's mask to faces."""

    def __init__(self, grid: Grid) -> None:
        self._grid, self._sums = grid, (ctypes.c_int64 * 6)()
        self._clipped = np.zeros_like(grid.mask)
        self._address = address(self._clipped, np.uint8, grid.mask.shape)

    @property
    def clipped(self) -> Pixels:
        """What the last `clip` left of the mask."""
        return self._clipped

    def clip(self, face: FaceBox) -> tuple[float, complex]:
        """The share of the face that the mask covers, and the centroid of that part in widths from the centre."""
        grid, step = self._grid, self._grid.step
        centre, reach = (face.centre - step // 2 * (1 + 1j)) / step, face.across * (HALF_WIDTH / step)
        oval = _OVAL.pack(centre.real, centre.imag, reach.real, reach.imag, HEIGHT_TO_WIDTH)
        _clip(grid.mask_address, grid.columns, grid.rows, oval, self._address, self._sums)
        whole, whole_x, whole_y, part, part_x, part_y = _SUMS.unpack(self._sums)
        if not part:
            return 0.0, 0j
        # Measured from the oval's own centroid, so that the frame's edge does not hold back a face that crosses it.
        offset = complex(part_x, part_y) / part - complex(whole_x, whole_y) / whole
        return part / whole, offset * step / abs(face.across)
