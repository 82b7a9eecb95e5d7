"""Proportional signals on the kernel's hardware PWM. lgpio's own is timed in software, and jitters."""

import fcntl
import os
import time
from contextlib import suppress
from pathlib import Path

from edge.errors import UnavailableError
from edge.outputs.base import describe
from edge.outputs.chips import pwm_channels
from edge.outputs.values import centroid_of, limited, pose_of
from edge.sample import Sample, Steer
from edge.settings.outputs import PwmSettings

UDEV_TIMEOUT_S = 1.0  # seconds for udev to give a newly exported channel to the gpio group
FULL_POSE_DEGREES = 45.0  # of yaw or pitch, for the longest or shortest pulse


class Widths:
    """What a sample asks of the channels, in nanoseconds."""

    def __init__(self, settings: PwmSettings) -> None:
        self._settings, self._axes = settings, list(settings.pins())
        self._low, self.neutral, self._high = settings.widths_ns()

    def __call__(self, sample: Sample, steer: Steer) -> list[int]:
        """Two widths, those of the named axes first."""
        widths = [self.neutral, self.neutral]
        if self._axes and sample.armed:
            x, y = self._signal(sample, steer)
            widths[: len(self._axes)] = [self.of(axis, x if axis == "x" else y) for axis in self._axes]
        return widths

    def of(self, axis: str, value: float) -> int:
        """The pulse for a value from -1 to 1. Each half has its own scale, so that 0 is exactly neutral."""
        value = limited(-value if axis in self._settings.reverse else value)
        return self.neutral + round(value * (self._high - self.neutral if value > 0 else self.neutral - self._low))

    def _signal(self, sample: Sample, steer: Steer) -> tuple[float, float]:
        if self._settings.signal == "centroid":
            return centroid_of(sample)
        if self._settings.signal == "pose":
            yaw, pitch = pose_of(sample) or (0, 0)
            return yaw / FULL_POSE_DEGREES, pitch / FULL_POSE_DEGREES
        return steer.x, steer.y


class PwmChannels:
    """Sets the channels running at neutral, and holds their `duty_cycle` files, which the pin process shares.

    The pulses go on after closing. Disabling could cut one short, and 0 V may be reverse.
    """

    def __init__(self, settings: PwmSettings) -> None:
        self._period, self._neutral = settings.period_ns(), b"%d\n" % settings.widths_ns()[1]
        self.files: list[int] = []
        #: One channel's failure does not keep the other from going to neutral.
        self.failures: list[str] = []
        try:
            channels = pwm_channels(settings) if settings.pins() else {}
        except UnavailableError as error:
            channels, self.failures = {}, [str(error)]
        for axis, channel in channels.items():
            try:
                self._open(channel)
            except OSError as error:
                cause = "another skintrack is using it" if isinstance(error, BlockingIOError) else describe(error)
                self.failures.append(f"cannot use {channel} for pwm.{axis}: {cause}")

    def rest(self) -> None:
        for file in self.files:
            with suppress(OSError):  # opening it again will say what is wrong
                os.pwrite(file, self._neutral, 0)

    def close(self) -> None:
        self.rest()
        while self.files:
            os.close(self.files.pop())

    def _open(self, channel: Path) -> None:
        if not channel.exists():
            (channel.parent / "export").write_text(channel.name.removeprefix("pwm"))
        deadline = time.monotonic() + UDEV_TIMEOUT_S
        needed = [channel / name for name in ("duty_cycle", "period", "polarity", "enable")]
        while not all(os.access(path, os.W_OK) for path in needed) and time.monotonic() < deadline:
            time.sleep(0.01)
        with (channel / "duty_cycle").open("r+b", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self.files.append(os.dup(file.fileno()))

        # The kernel refuses a width above the period, and anything at all while the period is 0.
        if int((channel / "period").read_text()) < self._period:
            _ensure(channel / "period", self._period)
        os.pwrite(self.files[-1], self._neutral, 0)
        _ensure(channel / "period", self._period)
        _ensure(channel / "polarity", "normal")
        _ensure(channel / "enable", 1)


def _ensure(path: Path, value: object) -> None:
    """Write only a change: reprogramming a running channel may restart it in mid-pulse."""
    if path.read_text().strip() != str(value):
        path.write_text(str(value))
