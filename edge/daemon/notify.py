"""systemd's notification protocol: sd_notify(3)."""

import math
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_SLOW_STEP_USEC = 30_000_000


def under_systemd() -> bool:
    return bool(os.environ.get("NOTIFY_SOCKET"))


def notify(message: str) -> None:
    """Tell systemd, if it listens. This never waits: a message that does not fit in its queue is dropped."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as sender:
            sender.sendto(message.encode(errors="replace"), "\0" + address[1:] if address[0] == "@" else address)


def notify_status(text: str) -> None:
    # A line break in a file's name would begin another assignment.
    notify(f"STATUS={' '.join(text.splitlines())}")


class Watchdog:
    """Fed by the loop itself, so that systemd restarts a daemon whose loop has stopped."""

    def __init__(self) -> None:
        self._usec = int(os.environ.get("WATCHDOG_USEC", 0))
        self._due = -math.inf if self._usec else math.inf

    def feed(self, now: float) -> None:
        if now >= self._due:
            self._due = now + self._usec / 4e6
            notify("WATCHDOG=1")

    @contextmanager
    def extended(self) -> Iterator[None]:
        """Allow for one slow step, while disarmed."""
        if self._usec:
            notify(f"WATCHDOG_USEC={max(self._usec, _SLOW_STEP_USEC)}")
        yield
        if self._usec:
            notify(f"WATCHDOG_USEC={self._usec}")
