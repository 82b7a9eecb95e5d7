"""What the LED shows and the buzzer sounds. The user cannot see a screen, and drives and calibrates by these."""

from typing import Literal

from edge.sample import Mode
from edge.steering.report import STEPS, CalibrationStep

Led = Literal[
    "searching",
    "uncalibrated",
    "ready",
    "paused",
    "driving",
    "reverse",
    "fault",
    "confirm",
    "holding",
    "returning",
    CalibrationStep,
]

_TICK_S = 0.125  # longer than the loop's slowest step, so that none is skipped
_COUNTS: dict[str, str] = {step: "#.." * count for count, step in enumerate(STEPS, start=1)}
#: A character for each tick. These repeat.
_BLINKS = {
    "searching": "#...............",
    "uncalibrated": "############....",
    "ready": "####....",
    "paused": "#.#.........",
    "driving": "#",
    "reverse": "###.",
    "fault": "#.",
    "confirm": ".",
    "holding": "#",
    "returning": ".",
    **{step: blinks + "......" for step, blinks in _COUNTS.items()},
}
_CALIBRATING = {"holding", "returning", *_COUNTS}
_LINK_DOWN = ".#.#.#.#." + " " * 16  # the mode shows through the spaces
#: These sound once, except for reverse.
_SOUNDS = {
    "disarmed": "######",
    "paused": "#.#",
    "driving": "#",
    "reverse": "#.......",
    "confirm": "#.#.#",
    "returning": "###",
    **_COUNTS,
}


class Blinker:
    """Plays each signal from its beginning, so that the blinks can be counted."""

    def __init__(self) -> None:
        self._signal: Led | None = None
        self._since = self._link_up_at = 0.0

    def lit(self, signal: Led, link_down: bool, now: float) -> bool:
        if signal != self._signal:
            self._signal, self._since = signal, now
        if not link_down or signal in _CALIBRATING:
            self._link_up_at = now
        elif (mark := _mark(_LINK_DOWN, now - self._link_up_at)) != " ":
            return mark == "#"
        return _mark(_BLINKS[signal], now - self._since) == "#"


class Buzzer:
    """Goes by the mode, so that a face that comes and goes makes no noise. It is silent at the start."""

    def __init__(self) -> None:
        self._sound: str | None = None
        self._since = self._until = 0.0

    def sounding(self, signal: Led, mode: Mode, now: float) -> bool:
        sound = signal if signal in ("reverse", "confirm") or signal in _CALIBRATING else mode
        if sound not in (self._sound, "holding"):
            self._until = now + len(_SOUNDS[sound]) * _TICK_S if self._sound else now
            self._sound, self._since = sound, now
        if self._sound and (now < self._until or self._sound == "reverse"):
            return _mark(_SOUNDS[self._sound], now - self._since) == "#"
        return False


def _mark(pattern: str, seconds: float) -> str:
    return pattern[int(seconds / _TICK_S) % len(pattern)]
