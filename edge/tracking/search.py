"""Looks for a face in a frame that may hold none, a few windows at a time, skin first."""

import math
from itertools import count, product, takewhile

import numpy as np
from numpy.typing import NDArray

from edge.frame import Pixels
from edge.kernels.crops import FaceBox

SMALLEST = 0.125  # of the frame's width: a window that still catches a face a tenth as wide
SCALE_STEP = 1.65
PITCH = 0.6  # face widths between windows
BARE_WEIGHT = 0.05  # a window with no skin colour still gets its turn: the light may be odd
GOLDEN = complex(0.7548777, 0.5698403)  # successive multiples cover the unit square evenly


class SearchWindows:
    """Boxes that cover one frame size. Each earns turns by its share of skin and its `seat_score`."""

    def __init__(self, width: int, height: int, step: int) -> None:
        sizes = takewhile(
            lambda size: size < 1.1 * width,
            (SMALLEST * max(min(width, height * 4 / 3), width / 2) * SCALE_STEP**n for n in count()),
        )
        self._boxes = [
            FaceBox(complex(x, y), complex(size))
            for size in sizes
            for y, x in product(_spread(height, size), _spread(width, size))
        ]
        self._seat_scores = np.array([seat_score(box, width, height) for box in self._boxes])
        self._credit, self._turn = np.zeros(len(self._boxes)), 0

        # The middle of each window, as corners in a table of sums over the cells.
        rows, columns = height // step, width // step
        self._sums = np.zeros((rows + 1, columns + 1), np.int32)
        centres, across = (np.array(field) / step for field in zip(*self._boxes, strict=True))
        top, bottom = _ends(centres.imag, across.real, rows)
        left, right = _ends(centres.real, across.real, columns)
        self._corners = np.array([bottom, top, top, bottom]) * (columns + 1) + np.array([right, left, right, left])
        self._areas = np.maximum((bottom - top) * (right - left), 1)

    def next(self, skin: Pixels, max_count: int) -> list[FaceBox]:
        """The windows whose turn it is, a little off their places, so that no face stays between two."""
        np.cumsum(skin.cumsum(axis=0, dtype=np.int32), axis=1, out=self._sums[1:, 1:])
        a, b, c, d = self._sums.take(self._corners)
        self._credit += self._seat_scores * (np.minimum(2 * (a + b - c - d) / self._areas, 1) + BARE_WEIGHT)
        chosen = np.argsort(-self._credit, kind="stable")[:max_count]
        self._credit[chosen] = 0
        self._turn += 1
        shift = self._turn * GOLDEN
        shift = PITCH / 3 * complex(shift.real % 1 - 0.5, shift.imag % 1 - 0.5)
        boxes = (self._boxes[index] for index in chosen.tolist())
        return [FaceBox(centre + across * shift, across) for centre, across in boxes]


def seat_score(box: FaceBox, width: int, height: int) -> float:
    """How much a face looks like that of whoever sits in front of the camera: large and central."""
    x, y = box.centre.real / width - 0.5, box.centre.imag / height - 0.5
    return math.sqrt(abs(box.across) / width) / (1 + 1.5 * (x * x + y * y))


def _spread(length: int, size: float) -> list[float]:
    """Centres along one side, for faces that lie mostly inside it."""
    room = max(length - 0.8 * size, 0)
    places = max(math.ceil(room / (PITCH * size)), 1)
    return [(length - room) / 2 + room * (index + 0.5) / places for index in range(places)]


def _ends(centres: NDArray[np.float64], sizes: NDArray[np.float64], cells: int) -> NDArray[np.int64]:
    return np.array([centres - 0.3 * sizes, centres + 0.3 * sizes + 1]).clip(0, cells).astype(np.int64)
