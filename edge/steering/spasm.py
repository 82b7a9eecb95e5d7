"""Tells a spasm from steering: the head swings to and fro faster than anyone drives."""

import math
from collections import deque

SWING = 0.7  # reaches: a smaller movement is tremor or a correction
SWINGS = 4  # of that size within the window, which is 1.5 Hz. A start and a stop are two.
LAST_SWING = 0.5  # reaches: enough for the one that completes them, so that the slowest spasm is known within 1 s
WIDE_SWING = 1.3  # reaches: from well on one side to well on the other
WIDE_SWINGS = 3  # of that size within the window, which is 1 Hz
WINDOW_S = 1.05  # seconds from the first of them to the last


class Swings:
    """Counts changes of direction along one axis."""

    __slots__ = ("_direction", "_high", "_last_size", "_low", "_size", "_times")

    def __init__(self, size: float, count: int, last_size: float) -> None:
        self._size, self._last_size = size, last_size
        self._times = deque([-math.inf] * count, maxlen=count)
        self._low, self._high, self._direction = math.inf, -math.inf, 0

    def update(self, value: float, now: float) -> bool:
        """Whether this value completes one swing too many."""
        if self._direction and now - self._times[-1] > WINDOW_S:
            self._low, self._high, self._direction = value, value, 0
        if not self._direction:
            size = self._size / 2  # the first swing starts from the middle
        else:
            size = self._last_size if now - self._times[1] <= WINDOW_S else self._size
        if value > self._high:
            self._high = value
        if value < self._low:
            self._low = value
        if self._direction <= 0 and value - self._low >= size:
            self._direction = 1
        elif self._direction >= 0 and self._high - value >= size:
            self._direction = -1
        else:
            return False
        self._low = self._high = value
        self._times.append(now)
        return now - self._times[0] <= WINDOW_S


class SpasmCheck:
    """Watches the unfiltered offset, in reaches, since the tremor filter would hide a fast spasm."""

    def __init__(self) -> None:
        self._axes = [
            (Swings(SWING, SWINGS, LAST_SWING), Swings(WIDE_SWING, WIDE_SWINGS, WIDE_SWING)) for _ in range(2)
        ]

    def update(self, point: complex, now: float) -> bool:
        (across, wide_across), (along, wide_along) = self._axes
        x, y = point.real, point.imag
        return across.update(x, now) | wide_across.update(x, now) | along.update(y, now) | wide_along.update(y, now)
