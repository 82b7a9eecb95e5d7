"""What the loop has done lately, for the status."""

import time
from collections import deque

from edge.daemon.status import Status
from edge.sample import Sample
from edge.steering.report import Report

_WINDOW_S = 3.0  # seconds over which rate and latency are taken


class History:
    """The loop writes, at little cost. Any thread may read, and does the sums itself."""

    def __init__(self) -> None:
        self._last: tuple[Sample | None, Report, float] = (None, Report(), time.monotonic())
        self._frames: deque[tuple[float, float]] = deque(maxlen=128)  # when sent, and the latency

    def note(self, sample: Sample, report: Report, now: float, latency: float | None) -> None:
        """One step. `latency` is None unless it processed a fresh frame."""
        if latency is not None:
            self._frames.append((now, latency))
        self._last = (sample, report, now)

    def status(self) -> Status:
        sample, report, sent = self._last
        now = time.monotonic()
        frames = [frame for frame in self._frames.copy() if now - frame[0] < _WINDOW_S]
        latencies = sorted(latency for _, latency in frames) or [0.0]
        # A stall counts against the rate while it lasts.
        span = max(frames[-1][0], now - 0.1) - frames[0][0] if frames else 0.0
        return Status(
            sample=sample,
            age=now - sent,
            fps=round((len(frames) - 1) / span, 1) if span else 0.0,
            latency_ms=round(1000 * latencies[len(latencies) // 2], 2),
            worst_latency_ms=round(1000 * latencies[-1], 2),
            steering=report,
        )
