"""What a press of the one button means."""

from typing import Literal

LONG_PRESS_S = 3.0  # seconds
MIN_RELEASE_S = (
    1.0  # seconds that it must have been up for a press to mean more than stop: a shaking hand presses twice
)

Gesture = Literal["press", "tap", "hold"]


class Button:
    """Reports "press" as the button goes down, then "tap" as it comes up or "hold" if it stays down.

    A button that is down from the start reports nothing, and one that sticks never reports "tap".
    """

    def __init__(self) -> None:
        self._up_since: float | None = None  # None while it is down
        self._pressed_at: float | None = None  # None unless a press is under way that may become a tap or hold

    def update(self, down: bool, now: float) -> Gesture | None:
        if down and self._up_since is not None:
            self._pressed_at = now if now - self._up_since >= MIN_RELEASE_S else None
            self._up_since = None
            return "press"
        if not down and self._up_since is None:
            self._up_since = now
        if self._pressed_at is None:
            return None
        long = now - self._pressed_at >= LONG_PRESS_S
        if down and not long:
            return None
        self._pressed_at = None
        return "hold" if down else None if long else "tap"

    def spend(self) -> None:
        """The press under way has done its job, and will end in neither tap nor hold."""
        self._pressed_at = None
