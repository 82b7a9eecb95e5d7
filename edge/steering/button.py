"""What a press of the one button means."""

import math
from typing import Literal

# In seconds:
MIN_PRESS_S = 0.08  # down without a break for a tap: longer than noise, a knock, or one frame at 15 fps
BOUNCE_S = 0.05  # up for a press to have ended
LONG_PRESS_S = 3.0
MIN_RELEASE_S = 1.0  # up before a press for it to mean more than stop: a shaking hand presses twice

Press = Literal["down", "tap", "hold"]


class Button:
    """Reports "down" at once, since that stops; then "tap" once it has come up, or "hold" if it stays down.

    A button that is down from the start reports nothing, and one that sticks never reports "tap".
    """

    def __init__(self) -> None:
        self._down = True
        self._changed_at = -math.inf
        self._pressed_at: float | None = None  # None unless a press is under way that may become a tap or hold
        self._firm = False  # whether that press has been down for MIN_PRESS_S on end

    def update(self, down: bool, now: float) -> tuple[Press, ...]:
        presses: tuple[Press, ...] = ()
        lasted = now - self._changed_at
        if self._pressed_at is not None:
            if self._down:
                self._firm |= lasted >= MIN_PRESS_S
                if now - self._pressed_at >= LONG_PRESS_S:
                    self._pressed_at, presses = None, ("hold",) if self._firm else ()
            elif lasted >= BOUNCE_S:
                self._pressed_at, presses = None, ("tap",) if self._firm else ()
        if down != self._down:
            self._down, self._changed_at = down, now
            if down and self._pressed_at is None:
                self._pressed_at, self._firm = now if lasted >= MIN_RELEASE_S else None, False
                presses += ("down",)
        return presses
