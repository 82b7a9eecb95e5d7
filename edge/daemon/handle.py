"""Where other threads meet the loop. Nothing here makes the loop wait, and nothing here can arm or resume."""

import threading
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from msgspec import Struct

from edge.daemon.rotation import Rotation
from edge.daemon.status import Status
from edge.errors import InputError, UnavailableError
from edge.sample import Sample
from edge.steering.profile import Edit
from edge.steering.report import Report

if TYPE_CHECKING:
    from edge.daemon.recordings import Recordings
    from edge.frame import Frame, Pixels

Command = Literal["disarm", "calibrate", "neutral", "practice", "free practice", "record", "end recording"]
COMMANDS: tuple[Command, ...] = get_args(Command)
COMMAND_TIMEOUT_S = 20.0  # long, since beginning a recording loads a codec


class DeleteRecording(Struct, frozen=True, tag_field="edit", tag="delete recording"):
    name: str  # of a file in the recordings' folder


class Turn(Struct, frozen=True, tag_field="edit", tag="turn"):
    rotation: Rotation  # in the sense of camera.rotation, and so the same if it is sent twice


#: What changes the daemon's stored files. Each is a struct that can travel as JSON.
Change = Edit | DeleteRecording | Turn


class TrackedFrame(NamedTuple):
    """A frame in memory of its own, with what was found in it."""

    frame: "Frame"
    mask: "Pixels | None"  # small, 0 or 1, covering the frame
    sample: Sample
    steering: Report


class DaemonHandle:
    """The daemon as the page and the control socket see it. Any thread may use it.

    Parameters:
        status: makes a snapshot.
        apply: makes a change, and returns once it is on the disk.
        recordings: to list and find them.
    """

    def __init__(
        self,
        status: Callable[[], Status] = Status,
        apply: Callable[[Change], None] | None = None,
        recordings: "Recordings | None" = None,
    ) -> None:
        self.status, self._apply, self.recordings = status, apply, recordings
        #: Whether someone waits for a picture. The loop copies a frame only then.
        self.watched = False
        #: For the loop to take, oldest first, each with the event to set.
        self.commands: deque[tuple[Command, threading.Event]] = deque()
        self._picture: TrackedFrame | None = None
        self._shown = threading.Condition()

    def send(self, command: str) -> threading.Event:
        """Have the loop obey one of `COMMANDS` in its next step. The event is set once the status shows it."""
        if command not in COMMANDS:
            raise InputError(f"the command must be one of {', '.join(COMMANDS)}")
        obeyed = threading.Event()
        self.commands.append((command, obeyed))
        return obeyed

    def ask(self, command: str = "status") -> Status:
        """The status after `command` has been obeyed."""
        if command != "status" and not self.send(command).wait(COMMAND_TIMEOUT_S):
            raise UnavailableError("skintrack's loop does not respond")
        return self.status()

    def change(self, change: Change) -> Status:
        """The status once `change` is stored and in use. It waits for the disk, and may raise a `SkintrackError`.

        A change to the active profile disarms and ends a calibration. A practice goes on with the new profile.
        A turn begins everything anew with the next frame, disarmed.
        """
        if not self._apply:
            raise UnavailableError("this skintrack stores nothing")
        self._apply(change)
        return self.status()

    def picture(self, timeout: float) -> TrackedFrame | None:
        """Wait for the next frame. None if it does not come within `timeout` seconds."""
        with self._shown:
            last, self.watched = self._picture, True
            return self._picture if self._shown.wait_for(lambda: self._picture is not last, timeout) else None

    def show(self, picture: TrackedFrame) -> None:
        """For the loop: hand a picture to all who wait."""
        with self._shown:
            self._picture, self.watched = picture, False
            self._shown.notify_all()
