"""How late a sample is, between two clocks that need not agree and may be set at any time."""

import math

from edge.sample import Sample

MAX_DRIFT = 0.0005  # seconds a second by which the clocks may run apart: the most that NTP corrects
JITTER_S = 0.02  # of lateness that still counts as on time
DRIFT_BAND_S = 0.1  # of lateness; more than this is never worn away as drift
MAX_UNPROVEN_S = 0.5  # all the drift that is taken on trust, since a backlog that creeps up looks the same
MAX_DRIFT_SINCE_PROOF_S = 0.1  # the same, from a daemon that answers pings
MAX_STEP_S = 0.15  # between samples; the daemon makes one at least every 0.1
STANDING_S = 0.1  # for which samples must come late to be a standing backlog, and not the end of one stall
SETTLE_S = 0.25  # that a stream must arrive at its own pace before it is believed
CATCH_UP_S = 0.02  # a delay that shrinks by this much in that time is a backlog draining


class Clock:
    """Arrival minus capture is the clocks' offset plus a delay, so the least value seen stands for the offset.

    Lateness is never explained away: it is carried across a step of the clock and across a restart. It ends when the
    samples catch up, or when a ping shows that it cannot be real.
    """

    def __init__(self) -> None:
        self._offset = self._trusted = math.inf  # with and without the drift that was allowed for
        self._max_drift = MAX_UNPROVEN_S
        self._last: Sample | None = None
        self._arrived = 0.0
        self._late_since = math.inf
        self._pinged_at: float | None = None
        self._lateness = 0.0
        self.unsettle(SETTLE_S)

    def unsettle(self, seconds: float) -> None:
        self._settle_s, self._anchor, self._anchored_at = seconds, math.inf, 0.0

    def answered(self, pinged_at: float) -> None:
        """The daemon has answered a ping, so the sample that follows left it after the ping was sent."""
        self._pinged_at, self._max_drift = pinged_at, MAX_DRIFT_SINCE_PROOF_S

    def backlog(self) -> float:
        """The seconds by which the samples keep coming late."""
        return self._lateness if self._arrived - self._late_since >= STANDING_S else 0.0

    def drifted(self) -> bool:
        return self._offset - self._trusted > MAX_DRIFT_SINCE_PROOF_S / 2

    def capture_time(self, sample: Sample, now: float) -> float | None:
        """On our clock, less the link's least delay. None until the stream has shown that it is live."""
        delay = now - sample.time
        if self._last:
            self._follow(sample, self._last, delay, now)
        if self._pinged_at is not None:
            self._trusted = max(self._trusted, delay - (now - self._pinged_at))
            self._offset, self._pinged_at = max(self._offset, self._trusted), None
        self._offset = min(self._offset, delay)
        self._trusted = min(self._trusted, self._offset)
        self._lateness = delay - self._offset
        if self._lateness < JITTER_S:
            self._late_since = math.inf
        else:
            self._late_since = min(self._late_since, now)
        settled = self._settled(now)
        self._last, self._arrived = sample, now
        return sample.time + self._offset if settled else None

    def _follow(self, sample: Sample, last: Sample, delay: float, now: float) -> None:
        """Move the offset with the daemon's clock."""
        elapsed = sample.time - last.time
        if elapsed < 0:
            self._step(delay - self._lateness)
            self.unsettle(max(self._settle_s, SETTLE_S))
        elif sample.boot != last.boot or elapsed > MAX_STEP_S * (sample.seq - last.seq):  # it may have been set ahead
            self._step(min(self._offset, delay - self.backlog()))
        elif delay - self._offset < DRIFT_BAND_S:
            drifted = min(self._offset + MAX_DRIFT * (now - self._arrived), self._trusted + self._max_drift)
            self._offset = max(self._offset, drifted)

    def _step(self, offset: float) -> None:
        self._trusted += offset - self._offset
        self._offset = offset

    def _settled(self, now: float) -> bool:
        """A backlog that drains comes too fast. A daemon on a slow link sends a few samples for each round trip."""
        if self._settle_s:
            if self._offset < self._anchor - CATCH_UP_S or now - self._arrived > SETTLE_S:
                self._anchor, self._anchored_at = self._offset, now
            if now - self._anchored_at >= self._settle_s:
                self._settle_s = 0.0
        return not self._settle_s
