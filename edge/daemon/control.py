"""The control socket, through which other commands reach a running daemon.

It takes a line, which is a command or a change as JSON, and gives the status.
"""

import socket
import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from edge.daemon.handle import COMMAND_TIMEOUT_S, Change, DaemonHandle
from edge.daemon.status import Status
from edge.errors import SkintrackError, UnavailableError
from edge.paths import state_folder

SOCKET = "control.sock"
_MAX_LINE = 4096  # bytes
_TIMEOUT_S = 2.0  # for either side to speak, so that a stuck peer holds nothing up


class NotRunningError(UnavailableError):
    """No daemon listens."""


def ask(command: str | Change = "status", folder: Path | None = None) -> Status:
    """The running daemon's status, after it has obeyed `command`: a change, or one of the handle's `COMMANDS`."""
    path = (folder or state_folder()) / SOCKET
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(_TIMEOUT_S if command == "status" else _TIMEOUT_S + COMMAND_TIMEOUT_S)
        try:
            connection.connect(str(path))
        except PermissionError as error:
            raise UnavailableError(f"no permission to use {path}: join the group skintrack, or use sudo") from error
        except OSError as error:
            raise NotRunningError("skintrack is not running") from error
        try:
            connection.sendall((command.encode() if isinstance(command, str) else msgspec.json.encode(command)) + b"\n")
            with connection.makefile("rb") as reply:
                answer: Status | str = msgspec.json.decode(reply.read(), type=Status | str)
        except (OSError, msgspec.DecodeError) as error:
            raise UnavailableError("skintrack does not answer") from error
    if isinstance(answer, str):
        raise UnavailableError(answer)
    return answer


class ControlSocket:
    """Serves a `DaemonHandle` to the daemon's own user and group."""

    def __init__(self, handle: DaemonHandle, folder: Path) -> None:
        self._handle, self._path = handle, folder / SOCKET
        self._listener = socket.socket(socket.AF_UNIX)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK) as probe:
                if not probe.connect_ex(str(self._path)):
                    raise OSError("another skintrack has it")
            self._path.unlink(missing_ok=True)  # left by one that was killed
            self._listener.bind(str(self._path))
            self._path.chmod(0o660)
            self._listener.listen()
        except OSError as error:
            self._listener.close()
            raise UnavailableError(f"cannot listen on {self._path}: {error.strerror or error}") from error
        threading.Thread(target=self._accept, name="control", daemon=True).start()

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):  # from close
            while True:
                threading.Thread(target=self._answer, args=self._listener.accept()[:1], daemon=True).start()

    def _answer(self, connection: socket.socket) -> None:
        connection.settimeout(_TIMEOUT_S)
        with suppress(OSError), connection, connection.makefile("rb") as request:
            try:
                line = request.readline(_MAX_LINE).decode(errors="replace").strip()
                answer: Status | str = (
                    self._handle.change(msgspec.json.decode(line, type=Change))
                    if line.startswith("{")
                    else self._handle.ask(line)
                )
            except (SkintrackError, msgspec.DecodeError) as error:
                answer = str(error)
            connection.sendall(msgspec.json.encode(answer))
