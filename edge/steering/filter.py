"""The tremor filter."""


class TremorFilter:
    """Two equal low-pass stages on a point in the plane, so it never overshoots.

    A steady movement comes out `delay` seconds late at any frame rate. It uses plain arithmetic and no `exp`, so a
    recording replays to the last bit on another processor.
    """

    def __init__(self, delay: float) -> None:
        self._lag = delay / 2
        self._first = self._second = 0j
        self._time: float | None = None

    def update(self, point: complex, now: float) -> complex:
        if self._time is None or not self._lag:
            self._first = self._second = point
        else:
            share = (now - self._time) / (now - self._time + self._lag)
            self._first += share * (point - self._first)
            self._second += share * (self._first - self._second)
        self._time = now
        return self._second

    def reset(self) -> None:
        """Forget the past, so that the next point comes out as it is."""
        self._time = None
