"""Looks for a face in a frame that may hold none, a few windows at a time, skin first."""

import math

import numpy as np

from edge.frame import Pixels
from edge.kernels.crops import Pose

SMALLEST = 0.125  # of the frame's width: a window that still catches a face a tenth as wide
SCALE_STEP = 1.65
PITCH = 0.6  # face widths between windows
BARE_WEIGHT = 0.05  # a window with no skin colour still gets its turn: the light may be odd
GOLDEN = complex(0.7548777, 0.5698403)  # successive multiples cover the unit square evenly


class Windows:
    """Poses that cover one frame size. Each earns turns by its share of skin and its `seatedness`."""

    def __init__(self, width: int, height: int, step: int) -> None:
        self._poses: list[Pose] = []
        size = SMALLEST * min(width, height * 4 / 3)
        while size < 1.1 * width:
            xs, ys = _spread(width, size), _spread(height, size)
            self._poses += [Pose(complex(x, y), complex(size)) for y in ys for x in xs]
            size *= SCALE_STEP
        self._seatedness = np.array([seatedness(pose, width, height) for pose in self._poses])
        self._credit, self._turn = np.zeros(len(self._poses)), 0

        # The middle of each window, as corners in a table of sums over every other cell.
        self._sums = np.zeros(((height // step + 1) // 2 + 1, (width // step + 1) // 2 + 1), np.int32)
        centres, across = np.array(self._poses).T / (2 * step)
        (top, bottom), (left, right) = (
            np.clip([np.floor(middle - 0.3 * across.real), np.ceil(middle + 0.3 * across.real)], 0, size - 1).astype(
                int
            )
            for middle, size in zip((centres.imag, centres.real), self._sums.shape, strict=True)
        )
        self._corners = np.ravel_multi_index(([bottom, top, top, bottom], [right, left, right, left]), self._sums.shape)
        self._areas = np.maximum((bottom - top) * (right - left), 1)

    def next(self, skin: Pixels, count: int) -> list[Pose]:
        """The windows whose turn it is, a little off their places, so that no face stays between two."""
        np.cumsum(skin[::2, ::2].cumsum(axis=0, dtype=np.int32), axis=1, out=self._sums[1:, 1:])
        a, b, c, d = self._sums.take(self._corners)
        self._credit += self._seatedness * (np.minimum(2 * (a + b - c - d) / self._areas, 1) + BARE_WEIGHT)
        chosen = np.argsort(-self._credit, kind="stable")[:count]
        self._credit[chosen] = 0
        self._turn += 1
        shift = self._turn * GOLDEN
        shift = PITCH / 3 * complex(shift.real % 1 - 0.5, shift.imag % 1 - 0.5)
        return [
            Pose(centre + across * shift, across) for centre, across in map(self._poses.__getitem__, chosen.tolist())
        ]


def seatedness(pose: Pose, width: int, height: int) -> float:
    """How much a face looks like that of whoever sits in front of the camera: large and central."""
    x, y = pose.centre.real / width - 0.5, pose.centre.imag / height - 0.5
    return math.sqrt(abs(pose.across) / width) / (1 + 1.5 * (x * x + y * y))


def _spread(length: int, size: float) -> list[float]:
    """Centres along one side, for faces that lie mostly inside it."""
    room = max(length - 0.8 * size, 0)
    count = max(math.ceil(room / (PITCH * size)), 1)
    return [(length - room) / 2 + room * (index + 0.5) / count for index in range(count)]
