"""Samples as lines of JSON on a file descriptor."""

import os
import threading
import time
from collections import deque

import msgspec

from edge.outputs.base import CLOSE_TIMEOUT_S, Output, OutputUpdate, Wakeup, describe
from edge.outputs.pin_process import LEASE_S
from edge.sample import Sample

MAX_QUEUED = 64  # samples that wait for a slow reader; older ones are dropped whole


class JsonLines(Output):
    """Writes on a thread: making the descriptor non-blocking would change it for the shell too."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._waiting: deque[Sample] = deque(maxlen=MAX_QUEUED)
        self._wakeup = Wakeup()
        self._stopping = False
        self._error: OSError | None = None
        self._busy_since: float | None = None
        self._thread = threading.Thread(target=self._run, name="JsonLines", daemon=True)
        self._thread.start()

    def send(self, update: OutputUpdate) -> None:
        if isinstance(self._error, BrokenPipeError):
            raise self._error
        self._waiting.append(update.sample)
        self._wakeup.notify()

    def fault(self) -> str | None:
        since, error = self._busy_since, self._error
        if since is not None and time.monotonic() - since > LEASE_S:
            return "the reader is not keeping up"
        return describe(error) if error else None

    def stop(self) -> None:
        self._stopping = True
        self._wakeup.notify()

    def close(self) -> None:
        self._thread.join(CLOSE_TIMEOUT_S)

    def _run(self) -> None:
        unwritten = b""  # the rest of a line, which has to go before any other
        while not self._stopping or self._waiting:
            if not self._waiting:
                self._wakeup.wait()
                continue
            sample = self._waiting.popleft()
            unwritten = unwritten or msgspec.json.encode(sample) + b"\n"
            self._busy_since = time.monotonic()
            try:
                while unwritten:
                    unwritten = unwritten[os.write(self._descriptor, unwritten) :]
                self._error = None
            except OSError as error:
                self._error = error
            self._busy_since = None
