"""Runs a device on a thread of its own, so that it cannot hold up the loop and goes safe when the loop falls silent."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from edge.outputs.base import CLOSE_TIMEOUT_S, LEASE_S, Output, OutputUpdate, Wakeup, describe
from edge.sample import NEUTRAL

REOPEN_S = 0.5  # a reopened device also has to work for this long before its fault clears


class Device(ABC):
    """Hardware. Making one puts it in its safe state, or raises a `SkintrackError`. Any call may block or raise."""

    #: Whether its button, if it has one, was down at the last write.
    pressed = False

    @abstractmethod
    def write(self, update: OutputUpdate) -> None: ...

    @abstractmethod
    def rest(self) -> None:
        """Go to the safe state, in every part that still works."""

    @abstractmethod
    def close(self) -> None:
        """Rest, and let go even if that fails."""


class Worker(Output):
    """Gives the device the newest update, rests it when the lease runs out, and reopens it after a failure."""

    def __init__(self, open_device: Callable[[], Device]) -> None:
        self.device = open_device()
        self._open_device = open_device
        self._update: OutputUpdate | None = None
        self._wakeup = Wakeup()
        self._stopping = threading.Event()
        self._failure: str | None = None
        self._busy_since: float | None = None
        self._thread = threading.Thread(target=self._run, name=type(self.device).__name__, daemon=True)
        self._thread.start()

    def send(self, update: OutputUpdate) -> None:
        self._update = update
        self._wakeup.notify()

    def fault(self) -> str | None:
        since = self._busy_since
        return "it is not responding" if since is not None and time.monotonic() - since > LEASE_S else self._failure

    def stop(self) -> None:
        self._stopping.set()
        self._wakeup.notify()

    def close(self) -> None:
        self._thread.join(CLOSE_TIMEOUT_S)

    def _run(self) -> None:
        while True:
            try:
                self._serve()
            except Exception as error:
                self._failure = describe(error)
            with suppress(Exception):
                self.device.close()
            self._busy_since = None
            if not self._reopen():
                return

    def _reopen(self) -> bool:
        """False once told to stop."""
        while not self._stopping.wait(REOPEN_S):
            try:
                self.device = self._open_device()
            except Exception as error:
                self._failure = describe(error)
            else:
                return True
        return False

    def _serve(self) -> None:
        opened = time.monotonic()
        written: OutputUpdate | None = None  # None while the device rests
        interrupted = self._failure is not None
        while True:
            stopping = self._stopping.is_set()  # read first, so that the last update is still written
            update = self._update
            self._busy_since = now = time.monotonic()
            if written and written.sent + LEASE_S <= now:
                self.device.rest()
                written, interrupted = None, True
            if update and update is not written and now < update.sent + LEASE_S:
                # After a stop that the user did not ask for, motion resumes only through neutral.
                interrupted = interrupted and update.sample.steer != NEUTRAL
                self.device.write(_neutral(update) if interrupted else update)
                written = update
                if now - opened > REOPEN_S:
                    self._failure = None
            self._busy_since = None
            if stopping:
                return
            self._wakeup.wait(max(0.0, written.sent + LEASE_S - time.monotonic()) if written else None)


def _neutral(update: OutputUpdate) -> OutputUpdate:
    return update._replace(sample=replace(update.sample, steer=NEUTRAL))
