"""What the hub asks of an output."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from edge.outputs.led import Led
from edge.sample import Sample

LEASE = 0.15  # seconds that a sample holds an output off its safe state; the loop sends one at least every 0.1


class Update(NamedTuple):
    """One turn of the loop."""

    sample: Sample
    fresh: bool  # whether a new frame was processed for it
    led: Led


class Output(ABC):
    """Making one raises a `SkintrackError` if it can never work. After that, only `close` may wait."""

    @abstractmethod
    def send(self, update: Update) -> None: ...

    @abstractmethod
    def fault(self) -> str | None:
        """What is wrong at present, in one line."""

    def stop(self) -> None:  # noqa: B027
        """Start going to the safe state, so that no output waits for another's `close`."""

    @abstractmethod
    def close(self) -> None:
        """Reach the safe state and let go. Waits for a bounded time."""
