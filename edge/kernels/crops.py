"""The face check's input: square crops of log luma, turned upright and scaled to a standard contrast."""

import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.frame import Frame, Pixels
from edge.kernels.library import address, kernel

SPAN = 1.7  # face widths across a crop
MAX_SIDE = 48

_cut_crops = kernel("crops", "cut_crops", 5)


def cut_crops(frame: Frame, poses: NDArray[np.float64], side: int) -> Pixels:
    """Crops (n, 1, side, side) for poses (n, 4): x, y and face width in pixels, and clockwise tilt in radians.

    128 is the mean of the crop's middle, and 32 levels are about one standard deviation there.
    """
    if not 4 <= side <= MAX_SIDE:
        raise InputError(f"a crop is 4 to {MAX_SIDE} pixels wide, not {side}")
    require_croppable(frame)
    x, y, width, tilt = poses.T
    windows = np.stack([x, y, SPAN * width * np.cos(tilt), SPAN * width * np.sin(tilt)], axis=1)
    windows_q16 = np.ascontiguousarray(np.rint(windows * 65536), np.int64)
    crops = np.empty((len(poses), 1, side, side), np.uint8)
    _cut_crops(
        frame.layout,
        address(windows_q16, np.int64, (len(poses), 4)),
        len(poses),
        side,
        address(crops, np.uint8, crops.shape),
    )
    return crops


def require_croppable(frame: Frame) -> None:
    """The kernel finds a pixel by one 32-bit offset, which for RGB serves all three planes."""
    first, second, third = frame.planes
    rows, columns = first.strides
    if abs(rows) * frame.height + abs(columns) * frame.width >= 1 << 31 or (
        frame.matrix == "rgb" and not first.strides == second.strides == third.strides
    ):
        raise InputError("a frame's planes must span under 2 GiB, and R, G and B must have the same strides")
