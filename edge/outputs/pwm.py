"""Proportional signals on the kernel's hardware PWM. gpiozero's own is timed in software, in whole percents."""

import fcntl
import os
import time
from contextlib import ExitStack
from pathlib import Path

from edge.errors import UnavailableError
from edge.outputs.base import OutputUpdate, centroid_of, describe, limited, steer_of
from edge.outputs.chips import pwm_channels
from edge.outputs.worker import Device
from edge.settings.outputs import PwmSettings

UDEV_TIMEOUT_S = 1.0  # seconds for udev to give a newly exported channel to the gpio group


class Pwm(Device):
    """Safe state: neutral pulses, which go on after closing. Disabling could cut one short, and 0 V may be reverse."""

    def __init__(self, settings: PwmSettings) -> None:
        self._settings = settings
        self._neutral = settings.widths_ns()[1]
        self._files: dict[str, int] = {}
        self._widths: dict[str, int] = {}
        failures = []  # one channel's failure does not keep the other from going to neutral
        for axis, channel in pwm_channels(settings).items():
            try:
                self._open(axis, channel)
            except OSError as error:
                cause = "another skintrack is using it" if isinstance(error, BlockingIOError) else describe(error)
                failures.append(f"cannot use {channel} for pwm.{axis}: {cause}")
        if failures:
            self._release()
            raise UnavailableError(failures[0])

    def _open(self, axis: str, channel: Path) -> None:
        if not channel.exists():
            (channel.parent / "export").write_text(channel.name.removeprefix("pwm"))
        deadline = time.monotonic() + UDEV_TIMEOUT_S
        needed = [channel / name for name in ("duty_cycle", "period", "polarity", "enable")]
        while not all(os.access(path, os.W_OK) for path in needed) and time.monotonic() < deadline:
            time.sleep(0.01)
        self._files[axis] = os.open(channel / "duty_cycle", os.O_WRONLY)
        fcntl.flock(self._files[axis], fcntl.LOCK_EX | fcntl.LOCK_NB)

        # The kernel refuses a width above the period, and anything at all while the period is 0.
        period = self._settings.period_ns()
        if int((channel / "period").read_text()) < period:
            _ensure(channel / "period", period)
        self._set(axis, self._neutral)
        _ensure(channel / "period", period)
        _ensure(channel / "polarity", "normal")
        _ensure(channel / "enable", 1)

    def write(self, update: OutputUpdate) -> None:
        sample, steer = update.sample, steer_of(update.sample)
        x, y = centroid_of(sample) if self._settings.signal == "centroid" and sample.armed else (steer.x, steer.y)
        for axis in self._files:
            width = width_ns(self._settings, axis, x if axis == "x" else y)
            if width != self._widths[axis]:
                self._set(axis, width)

    def _set(self, axis: str, width: int) -> None:
        os.pwrite(self._files[axis], b"%d\n" % width, 0)
        self._widths[axis] = width

    def rest(self) -> None:
        with ExitStack() as each:  # runs every call, whichever fails
            for axis in self._files:
                each.callback(self._set, axis, self._neutral)

    def close(self) -> None:
        try:
            self.rest()
        finally:
            self._release()

    def _release(self) -> None:
        while self._files:
            os.close(self._files.popitem()[1])


def width_ns(settings: PwmSettings, axis: str, value: float) -> int:
    """The pulse for a value from -1 to 1. Each half has its own scale, so that 0 is exactly neutral."""
    low, neutral, high = settings.widths_ns()
    value = limited(-value if axis in settings.reverse else value)
    return neutral + round(value * (high - neutral if value > 0 else neutral - low))


def _ensure(path: Path, value: object) -> None:
    """Write only a change: reprogramming a running channel may restart it in mid-pulse."""
    if path.read_text().strip() != str(value):
        path.write_text(str(value))
