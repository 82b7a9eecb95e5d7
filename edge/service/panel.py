"""Where other threads meet the loop. Nothing here makes the loop wait, and nothing here can arm."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from edge.errors import InputError
from edge.sample import Sample
from edge.service.status import Status
from edge.steering.report import Report

if TYPE_CHECKING:
    from edge.frame import Frame, Pixels

Command = Literal["disarm", "calibrate", "practice", "record", "end recording"]
COMMANDS: tuple[Command, ...] = get_args(Command)


class Picture(NamedTuple):
    """A frame in memory of its own, with what was found in it."""

    frame: "Frame"
    mask: "Pixels | None"  # small, 0 or 1, covering the frame
    sample: Sample
    steering: Report


class Panel:
    """The daemon as the page and the control socket see it. Any thread may call `status`, `send` and `picture`.

    Parameters:
        status: makes a snapshot.
    """

    def __init__(self, status: Callable[[], Status] = Status) -> None:
        self.status = status
        #: Whether someone waits for a picture. The loop copies a frame only then.
        self.watched = False
        self._commands: deque[Command] = deque()
        self._picture: Picture | None = None
        self._shown = threading.Condition()

    def send(self, command: str) -> None:
        """Have the loop obey one of `COMMANDS` before it makes its next sample."""
        if command not in COMMANDS:
            raise InputError(f"the command must be one of {', '.join(COMMANDS)}")
        self._commands.append(command)

    def picture(self, timeout: float) -> Picture | None:
        """Wait for the next frame. None if it does not come within `timeout` seconds."""
        with self._shown:
            last, self.watched = self._picture, True
            return self._picture if self._shown.wait_for(lambda: self._picture is not last, timeout) else None

    def commands(self) -> Iterator[Command]:
        """For the loop: take the commands that have come, oldest first."""
        for _ in range(len(self._commands)):
            yield self._commands.popleft()

    def show(self, picture: Picture) -> None:
        """For the loop: hand a picture to all who wait."""
        with self._shown:
            self._picture, self.watched = picture, False
            self._shown.notify_all()
