"""What the hub asks of an output, and what the outputs' threads share."""

from abc import ABC, abstractmethod
from contextlib import suppress
from queue import Empty, SimpleQueue

from msgspec import Struct

from edge.outputs.led import Led
from edge.sample import Sample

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


def describe(error: BaseException) -> str:
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
