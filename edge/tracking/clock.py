"""Turns a caller's timestamps into the time by which tracking goes."""

import math

from edge.errors import InputError

TICK_S = 1 / 15  # most periods are multiples of this, so that they are the same at 15, 30 and 60 fps
SLACK_S = 0.008  # timestamps jitter, so a period is over this much early
MAX_TIMESTAMP = 1e11  # seconds; Unix time reaches it in the year 5138, and did in milliseconds in 1973
MIN_STEP_S = 1 / 125  # frames that are fed faster, or under one timestamp, count as this far apart
MAX_STEP_BACK_S = 0.25  # more is another clock or another clip
ABSURD_STEP_S = 4.0  # frames at 240 fps are this far apart in milliseconds
ABSURD_STEPS = 3  # in a row; one is a stall


def has_passed(time: float, deadline: float) -> bool:
    return time >= deadline - SLACK_S


def seconds(timestamp: float) -> float:
    try:
        if abs(timestamp) < MAX_TIMESTAMP:
            return float(timestamp)
    except TypeError:
        pass
    raise InputError(f"a timestamp is a finite number of seconds, not {timestamp!r}")


class Clock:
    """`time` only ever increases."""

    def __init__(self) -> None:
        self.time = 0.0
        self._last: float | None = None
        self._absurd = 0

    def advance(self, timestamp: float) -> float:
        """Returns the seconds since the last frame, or infinity if time has gone back."""
        step, self._last = 0.0 if self._last is None else timestamp - self._last, timestamp
        self._absurd = self._absurd + 1 if step >= ABSURD_STEP_S else 0
        if self._absurd >= ABSURD_STEPS:
            raise InputError(
                f"timestamps must be in seconds, but these frames are {step:g} apart: "
                "divide milliseconds by 1e3, and nanoseconds by 1e9"
            )
        self.time += max(step, MIN_STEP_S)
        return step if step >= -MAX_STEP_BACK_S else math.inf

    def stall(self) -> None:
        """A frame was missed, which explains a long step."""
        self._absurd = 0
