"""What the page may ask of the daemon, and when. It goes by the daemon's state, since a page's may be seconds old."""

import asyncio
import time

from edge.daemon.handle import Change, Command, DaemonHandle, Turn
from edge.daemon.status import Status
from edge.errors import UnavailableError

OBEY_TIMEOUT_S = 5.0  # for the loop to take a command, after which the page is told that it is not confirmed
_POLL_S = 0.01

_DISARMS = "This disarms the chair, which then needs its button to drive again."
_INTERRUPTIONS = {"driving": _DISARMS, "paused": _DISARMS, "calibrating": "This cancels the calibration."}


class UnconfirmedError(Exception):
    """The request would interrupt something. It is obeyed if it comes again, confirmed."""

    def __init__(self, message: str, status: Status) -> None:
        super().__init__(message)
        self.mode = status.steering.mode


class BusyError(Exception):
    """The request must wait until the chair is disarmed."""


class Controls:
    """Passes the page's requests to the loop, or refuses them by the mode."""

    def __init__(self, handle: DaemonHandle) -> None:
        self._handle = handle
        self._one_at_a_time = asyncio.Lock()  # so that a request is judged after the last has shown in the status

    async def command(self, command: Command, confirmed: bool) -> None:
        """Return once the loop has obeyed. To begin what is under way does nothing."""
        if command == "disarm":  # it waits for nothing
            await self._send(command)
            return
        async with self._one_at_a_time:
            status = self._handle.status()
            if _is_under_way(command, status):
                return
            if command != "end recording" and not confirmed:
                if interruption := _INTERRUPTIONS.get(status.steering.mode):
                    raise UnconfirmedError(interruption, status)
                if command == "record" and status.steering.mode == "practice":
                    raise UnconfirmedError("This ends the practice.", status)
            await self._send(command)

    async def change(self, change: Change, confirmed: bool) -> None:
        """Return once it is stored."""
        async with self._one_at_a_time:
            status = self.require_disarmed()
            if isinstance(change, Turn) and change.rotation != status.rotation and not confirmed:
                if _is_under_way("record", status):
                    raise UnconfirmedError("This ends the recording.", status)
                if status.steering.mode != "uncalibrated":
                    raise UnconfirmedError("A calibration holds for one rotation, so a new one will be needed.", status)
            await asyncio.to_thread(self._handle.change, change)

    def require_disarmed(self) -> Status:
        if (status := self._handle.status()).steering.mode in _INTERRUPTIONS:
            raise BusyError("Press Stop first: this cannot be done while armed, paused or calibrating.")
        return status

    async def _send(self, command: Command) -> None:
        """It takes no thread, so however many wait for a stuck loop, the status still gets out."""
        obeyed, end = self._handle.send(command), time.monotonic() + OBEY_TIMEOUT_S
        while not obeyed.is_set():
            if time.monotonic() > end:
                raise UnavailableError("skintrack has not confirmed this yet")
            await asyncio.sleep(_POLL_S)


def _is_under_way(command: Command, status: Status) -> bool:
    mode, game = status.steering.mode, status.game
    if command == "record":
        return bool(status.recording and not status.recording.ended)
    if command == "practice":
        return bool(game and game.target)
    if command == "free practice":
        return mode == "practice" and not game
    return command in ("calibrate", "neutral") and mode == "calibrating"
