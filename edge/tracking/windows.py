"""The windows that cover a frame, and whose turn it is. Those with skin in them get the most turns."""

import math
from collections.abc import Iterable
from itertools import product

import numpy as np
from numpy.typing import NDArray

from edge.frame import Pixels
from edge.kernels.crops import FaceBox
from edge.kernels.grid import Grid
from edge.tracking.seat import rank

PITCH = 0.6  # face widths between windows, whose corners are then just within the finder's reach
BARE_WEIGHT = 0.15  # a window with no skin colour still gets its turn: the light may be grey or coloured
GOLDEN = complex(0.7548777, 0.5698403)  # successive multiples cover the unit square evenly
LEANS = (0.0, 0.45, 0.0, -0.45)  # radians by which a window is rolled on successive turns, to reach a tilted head


class Windows:
    """Windows of each of these sizes and rolls (`acrosses`), over the frames that fill `grid`."""

    def __init__(self, grid: Grid, acrosses: Iterable[complex]) -> None:
        width, height = grid.width, grid.height
        self._boxes = [
            FaceBox(complex(x, y), across)
            for across in acrosses
            for y, x in product(_spread(height, abs(across)), _spread(width, abs(across)))
        ]
        self.ranks = np.array([rank(box, width, height) for box in self._boxes])
        self._credit, self._turns = np.zeros(len(self._boxes)), [0] * len(self._boxes)

        # The middle of each window, as corners in a table of sums over the cells.
        self._sums = np.zeros((grid.rows + 1, grid.columns + 1), np.int32)
        centres, across = (np.array(field) / grid.step for field in zip(*self._boxes, strict=True))
        top, bottom = _ends(centres.imag, abs(across), grid.rows)
        left, right = _ends(centres.real, abs(across), grid.columns)
        self._corners = np.array([bottom, top, top, bottom]) * (grid.columns + 1) + np.array([right, left, right, left])
        self._areas = np.maximum((bottom - top) * (right - left), 1)

    def weights(self, skin: Pixels) -> NDArray[np.float64]:
        """By each window's rank and its share of skin."""
        np.cumsum(skin.cumsum(axis=0, dtype=np.int32), axis=1, out=self._sums[1:, 1:])
        a, b, c, d = self._sums.take(self._corners)
        weights: NDArray[np.float64] = self.ranks * (np.minimum(2 * (a + b - c - d) / self._areas, 1) + BARE_WEIGHT)
        return weights

    def next(self, weights: NDArray[np.float64], count: int) -> list[FaceBox]:
        """The windows whose turn it is, a little off their places, so that no face stays between two."""
        self._credit += weights
        eligible = weights.nonzero()[0]
        chosen = eligible[np.argsort(-self._credit[eligible], kind="stable")[:count]]
        self._credit[chosen] = 0
        windows = []
        for index in chosen.tolist():
            (centre, across), turn = self._boxes[index], self._turns[index]
            windows.append(FaceBox(centre + across * _SHIFTS[turn], across * _ZOOMS[turn]))
            self._turns[index] = (turn + 1) % len(_SHIFTS)
        return windows


_SHIFTS = [PITCH / 2 * complex((n * GOLDEN.real + 0.5) % 1 - 0.5, (n * GOLDEN.imag + 0.5) % 1 - 0.5) for n in range(12)]
_ZOOMS = [(1, 0.85, 1.18)[n % 3] * complex(math.cos(LEANS[n % 4]), math.sin(LEANS[n % 4])) for n in range(12)]


def _spread(length: int, size: float) -> list[float]:
    """Centres along one side, for faces that lie mostly inside it."""
    room = max(length - 0.8 * size, 0)
    places = max(math.ceil(room / (PITCH * size)), 1)
    return [(length - room) / 2 + room * (index + 0.5) / places for index in range(places)]


def _ends(centres: NDArray[np.float64], sizes: NDArray[np.float64], cells: int) -> NDArray[np.int64]:
    return np.array([centres - 0.3 * sizes, centres + 0.3 * sizes + 1]).clip(0, cells).astype(np.int64)
