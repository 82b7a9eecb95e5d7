"""The windows that cover a frame, and whose turn it is. Those with something new in them come first."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from edge.frame import Pixels
from edge.kernels.crops import FaceBox
from edge.kernels.glance import Boxes
from edge.kernels.grid import Grid
from edge.kernels.sizes import NEW
from edge.tracking.seat import rank

Weights = NDArray[np.float64]  # one for each window

SPACING = 0.6  # face widths between windows, whose corners are then just within the finder's reach
MIDDLE = 0.3  # face widths to each side of a window's centre, in which its skin and its news are measured
BARE_WEIGHT = 0.15  # a window with no skin colour still gets its turn: the light may be grey or coloured
MIN_NEWS = 0.1 * NEW  # the mean level below which it is only noise
FULL_NEWS = 0.3 * NEW  # and from which the window is wholly new: in a busy room much of a face is like what it hides
NEWS_WEIGHT = 15  # times the weight of a window with nothing new
NEWS_ROUND_S = 0.2  # between the turns of a window that is wholly new
MIN_NEW_WINDOWS = 0.5  # that are worth a round
MIN_IDLE_WINDOWS = 6  # likewise, when nothing is new in them
GOLDEN = complex(0.7548777, 0.5698403)  # successive multiples cover the unit square evenly
LEANS = (0.0, 0.45, 0.0, -0.45)  # radians by which a window is rolled on successive turns, to reach a tilted head


class Budget:
    """How many windows a round may have: those with news in them, and `idle_rate` more for each second."""

    def __init__(self, idle_rate: float) -> None:
        self._idle_rate, self._spent = idle_rate, -math.inf

    def is_idle_due(self, time: float) -> bool:
        return (time - self._spent) * self._idle_rate >= MIN_IDLE_WINDOWS

    def spend(self, time: float, news: Weights, most: int) -> int:
        elapsed = time - self._spent
        new = float(news.sum()) * min(elapsed / NEWS_ROUND_S, 1)
        if new < MIN_NEW_WINDOWS and not self.is_idle_due(time):
            return 0
        self._spent = time
        return math.ceil(min(new + elapsed * self._idle_rate, most))


class Windows:
    """Windows of each of these sizes and rolls (`acrosses`), over the frames that fill `grid`."""

    def __init__(self, grid: Grid, acrosses: Iterable[complex]) -> None:
        self._centres: list[complex] = []
        self._acrosses: list[complex] = []
        for across in acrosses:
            xs, ys = _spread(grid.width, abs(across)), _spread(grid.height, abs(across))
            self._centres += [complex(x, y) for y in ys for x in xs]
            self._acrosses += [across] * (len(xs) * len(ys))
        centres, sizes = np.array(self._centres), np.abs(self._acrosses)
        self.sizes: Weights = sizes
        self.ranks: Weights = rank(centres, sizes, grid.width, grid.height)
        self._credit, self._turns = np.zeros(len(sizes)), [0] * len(sizes)
        x, y, reach = centres.real / grid.step, centres.imag / grid.step, sizes * (MIDDLE / grid.step)
        self._middles = Boxes(grid, np.array([x - reach, y - reach, x + reach + 1, y + reach + 1]).T)

    def news(self, levels: Pixels) -> Weights:
        """How new each window is, from 0 to 1."""
        means = self._middles.means(levels)
        return np.minimum(means / FULL_NEWS, means >= MIN_NEWS)

    def skin(self, mask: Pixels) -> Weights:
        return np.minimum(2 * self._middles.means(mask), 1) + BARE_WEIGHT

    def next(self, weights: Weights, news: Weights, count: int) -> list[FaceBox]:
        """The windows whose turn it is, a little off their places, so that no face stays between two."""
        self._credit += weights * (1 + NEWS_WEIGHT * news)
        eligible = weights.nonzero()[0]
        chosen = eligible[(-self._credit[eligible]).argsort(kind="stable")[:count]]
        self._credit[chosen] = 0
        windows = []
        for index in chosen.tolist():
            across, turn = self._acrosses[index], self._turns[index]
            windows.append(FaceBox(self._centres[index] + across * _SHIFTS[turn], across * _ZOOMS[turn]))
            self._turns[index] = (turn + 1) % len(_SHIFTS)
        return windows


_SHIFTS = [
    SPACING / 2 * complex((n * GOLDEN.real + 0.5) % 1 - 0.5, (n * GOLDEN.imag + 0.5) % 1 - 0.5) for n in range(12)
]
_ZOOMS = [(1, 0.85, 1.18)[n % 3] * complex(math.cos(LEANS[n % 4]), math.sin(LEANS[n % 4])) for n in range(12)]


def _spread(length: int, size: float) -> list[float]:
    """Centres along one side, for faces that lie mostly inside it."""
    room = max(length - 0.8 * size, 0)
    places = max(math.ceil(room / (SPACING * size)), 1)
    return [(length - room) / 2 + room * (index + 0.5) / places for index in range(places)]
