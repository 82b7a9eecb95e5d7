"""What the status LED shows. Someone with no screen calibrates from it alone."""

from typing import Literal

from edge.sample import Sample
from edge.steering.report import STEPS, CalibrationStep, Report

Led = Literal["searching", "uncalibrated", "ready", "armed", "holding", "returning", "fault"] | CalibrationStep

_TICK_S = 0.125  # longer than the loop's slowest step, so that none is skipped
_PATTERNS: dict[Led, str] = {
    "searching": "#...............",
    "uncalibrated": "############....",
    "ready": "####....",
    "armed": "#",
    "fault": "#.",
    "holding": "#",
    "returning": ".",
    **{step: "#.." * count + "......" for count, step in enumerate(STEPS, start=1)},
}


def signal_for(sample: Sample, report: Report) -> Led:
    if progress := report.progress:
        return "returning" if progress.returning else "holding" if progress.held else progress.step
    if sample.armed:
        return "armed"
    if not sample.valid:
        return "searching"
    return "uncalibrated" if report.mode == "uncalibrated" else "ready"


class Blinker:
    """Plays each signal from its beginning, so that the blinks can be counted."""

    def __init__(self) -> None:
        self._signal: Led | None = None
        self._since = 0.0

    def lit(self, signal: Led, now: float) -> bool:
        if signal != self._signal:
            self._signal, self._since = signal, now
        pattern = _PATTERNS[signal]
        return pattern[int((now - self._since) / _TICK_S) % len(pattern)] == "#"
