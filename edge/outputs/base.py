"""What the hub asks of an output."""

import math
from abc import ABC, abstractmethod
from contextlib import suppress
from queue import Empty, SimpleQueue

from msgspec import Struct

from edge.outputs.led import Led
from edge.outputs.pin_process import LEASE_S
from edge.sample import NEUTRAL, Sample, Steer

REOPEN_S = 0.5  # between attempts to open an output that has failed
CLOSE_TIMEOUT_S = 1.0  # seconds that closing waits for an output that is stuck


class OutputUpdate(Struct, frozen=True, gc=False):
    """One step of the loop."""

    sample: Sample
    fresh: bool  # whether a new frame was processed for it
    led: Led
    sent: float  # by `time.monotonic`
    link_down: bool = False  # whether the broker or the serial reader is missing the samples


class Output(ABC):
    """Making one raises a `SkintrackError` if it cannot work. After that, only `close` may wait."""

    @abstractmethod
    def send(self, update: OutputUpdate) -> None: ...

    @abstractmethod
    def fault(self) -> str | None:
        """What is wrong at present, in one line."""

    @abstractmethod
    def stop(self) -> None:
        """Start going to the safe state, so that no output waits for another's `close`."""

    @abstractmethod
    def close(self) -> None:
        """After `stop`, wait until the output has let go."""


class NeutralGate:
    """After a stop that the user did not ask for, such as a lapsed lease, motion resumes only through neutral."""

    def __init__(self) -> None:
        self._expiry = math.inf
        self._interrupted = False

    def interrupt(self) -> None:
        self._interrupted = True

    def steer(self, update: OutputUpdate) -> Steer:
        if self._interrupted or update.sent >= self._expiry:
            self._interrupted = update.sample.steer != NEUTRAL
        self._expiry = update.sent + LEASE_S
        return NEUTRAL if self._interrupted else steer_of(update.sample)


class Wakeup:
    """Wakes one thread. Cheaper than `threading.Event`, which matters at every frame."""

    def __init__(self) -> None:
        self._signals: SimpleQueue[None] = SimpleQueue()

    def notify(self) -> None:
        if self._signals.empty():
            self._signals.put(None)

    def wait(self, timeout: float | None = None) -> None:
        with suppress(Empty):
            self._signals.get(timeout=timeout)


def steer_of(sample: Sample) -> Steer:
    """Steering already makes it neutral unless armed and valid. What drives a motor checks again."""
    return sample.steer if sample.armed and sample.valid else NEUTRAL


def centroid_of(sample: Sample) -> tuple[float, float]:
    """The face from -1 to 1, rightwards and upwards in the picture. (0, 0) if there is none."""
    if not (sample.valid and sample.face):
        return 0.0, 0.0
    return 2 * sample.face.x / sample.width - 1, 1 - 2 * sample.face.y / sample.height


def pose_of(sample: Sample) -> tuple[float, float] | None:
    """Yaw and pitch in degrees. None if there is no face, or if it is a blob."""
    if not (sample.valid and sample.face) or sample.face.yaw is None or sample.face.pitch is None:
        return None
    return sample.face.yaw, sample.face.pitch


def limited(value: float) -> float:
    """Within -1 to 1. NaN fails every comparison, and so gives neutral."""
    return min(value, 1.0) if value > 0 else max(value, -1.0) if value < 0 else 0.0


def describe(error: BaseException) -> str:
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
