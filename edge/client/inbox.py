"""Decides which samples a controller may act on. It reads no clock and touches no network."""

import math
from copy import copy
from typing import NamedTuple

from edge.client.clock import Clock
from edge.errors import SettingsError
from edge.outputs.values import steer_of
from edge.sample import CAMERA_FAULTS, NEUTRAL, Sample, Steer

MAX_AGE_S = 0.15  # from capture until a sample is too late to drive by
NEW_BOOT_S = 0.75  # before a boot that replaces another is believed: a daemon that was pushed off is back in 0.5
MIXTURE_S = 3.0  # for which nothing is believed once a boot that had been replaced is heard again
MAX_BOOTS = 16  # earlier boots that are remembered, so that their old samples are refused


class _Latest(NamedTuple):
    sample: Sample | None
    until: float  # when it becomes late
    steer: Steer
    problem: str  # what to say once there is no sample to give


class Inbox:
    """Judges samples from any transport. It is handed the time, from a clock that never steps."""

    def __init__(self, max_age: float = MAX_AGE_S) -> None:
        if not 0 < max_age < math.inf:
            raise SettingsError("max_age must be a number of seconds above 0")
        self.max_age = max_age
        self._boot: str | None = None
        self._seqs: dict[str, int] = {}
        self._clock = Clock()
        self._earlier_clocks: dict[str, Clock] = {}
        self._mixed_until = -math.inf
        self._interrupted = True
        self.clear("no sample has come yet")

    def put(self, sample: Sample, now: float) -> bool:
        """Take a sample as it arrives. True if it is news from the daemon, valid or not, and no backlog stands."""
        if sample.seq <= self._seqs.get(sample.boot, -1):
            return False
        if sample.boot != self._boot:
            self._change_boot(sample.boot, now)
        self._seqs[sample.boot] = sample.seq

        # With no new frame there was no capture, so the sample's time says nothing of the delay.
        captured = None if sample.reason in CAMERA_FAULTS else self._clock.capture_time(sample, now)
        if now < self._mixed_until:
            self.clear("two daemons publish under this name: give each its own mqtt.name")
            return False
        if not sample.valid:
            self.clear(f"not valid: {sample.reason}")
        elif captured is None:
            self.clear("checking that the samples are live")
        else:
            until = captured + self.max_age
            self._interrupted = self._interrupted or self.latest(now) is None
            if sample.steer == NEUTRAL and now < until:
                self._interrupted = False
            steer = NEUTRAL if self._interrupted else steer_of(sample)
            self._latest = _Latest(sample, until, steer, "the samples are late")
        return self._clock.backlog() < self.max_age if captured is None else now < captured + self.max_age

    def clear(self, problem: str) -> None:
        self._latest = _Latest(None, -math.inf, NEUTRAL, problem)

    def reconnect(self) -> None:
        """Measure the clocks anew, since either may have been set while the link was down, unless a backlog stood."""
        if self._clock.backlog() < self.max_age:
            self._clock = Clock()
        self.clear("no sample has come yet")

    def wants_ping(self) -> bool:
        """Whether only a round trip to the daemon can tell a backlog from a clock that was set or has drifted."""
        return self._clock.backlog() > self.max_age / 2 or self._clock.drifted()

    def answered(self, pinged_at: float) -> None:
        """The daemon's answer to a message sent at that time has come, by the same queue as the samples."""
        self._clock.answered(pinged_at)

    def latest(self, now: float) -> Sample | None:
        latest = self._latest
        return latest.sample if now < latest.until else None

    def steer(self, now: float) -> Steer:
        latest = self._latest
        return latest.steer if now < latest.until else NEUTRAL

    def problem(self, now: float) -> str | None:
        latest = self._latest
        return None if now < latest.until else latest.problem

    def _change_boot(self, boot: str, now: float) -> None:
        """A restart changes neither the clocks nor the link, so a new boot inherits what is known of both."""
        if self._boot is not None:
            self._earlier_clocks[self._boot] = self._clock
            self._clock = self._earlier_clocks.pop(boot, copy(self._clock))
            self._clock.unsettle(NEW_BOOT_S)
        if boot in self._seqs:
            self._mixed_until = now + MIXTURE_S
        self._boot = boot
        if len(self._earlier_clocks) > MAX_BOOTS:
            oldest = next(iter(self._earlier_clocks))
            del self._earlier_clocks[oldest], self._seqs[oldest]
