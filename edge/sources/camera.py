"""Any camera as a source: it meets every deadline, whether the camera runs, stalls or is missing."""

import math
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import suppress

from edge.errors import UnavailableError
from edge.frame import Frame
from edge.sample import Sample
from edge.sources.base import DEADLINE_S, Capture, Source

STALL_TIMEOUT_S = 2.0  # seconds without a frame before the camera is reopened; starting takes up to one
RETRY_S = 2.0  # seconds between attempts to open it
REOPEN_TIMEOUT_S = 20.0  # seconds that closing and opening may take
MAX_ATTEMPTS = 30  # failures of a camera that is there; picamera2 leaks a descriptor with each


class NoCameraError(UnavailableError):
    """The camera that the settings name is not there. It may be waited for without limit."""


class RestartNeededError(UnavailableError):
    """Only a new process can get the camera back."""


class Stream(ABC):
    """One kind of camera, from opening to closing. Making one raises `UnavailableError` if it cannot be opened."""

    #: Names the camera and its size, as `Source.view` does.
    view: str
    #: As `Source.field_of_view`.
    field_of_view = 0.0
    #: What to do when it stops.
    remedy: str

    @abstractmethod
    def capture(self, timeout: float) -> Capture | None:
        """The newest frame, or None if none comes in time. Raises `OSError` or `RuntimeError` if the camera is gone."""

    @abstractmethod
    def close(self) -> None: ...

    def meter(self, frame: Frame, sample: Sample) -> None:  # noqa: B027
        """As `Source.meter`."""


class Camera(Source):
    """Keeps a stream open, and gives empty captures while it has none.

    Parameters:
        open_stream: makes a stream, at first and after each failure.
        wait: give empty captures until the camera can be opened, instead of raising `UnavailableError`.

    Iterating raises `UnavailableError` when only a new process can get the camera back.
    """

    sensor = True

    def __init__(self, open_stream: Callable[[], Stream], *, wait: bool = False) -> None:
        self._open_stream = open_stream
        self.view = "no camera yet"
        self._stream: Stream | None = None
        self._stalled: Stream | None = None  # still to be closed
        self._opening: Future[Stream] | None = None
        self._timestamp = 0.0
        self._since = 0.0  # when the last frame came, or the last attempt to open began or ended
        self._failures = 0
        try:
            self._adopt(open_stream())
        except UnavailableError as error:
            if not wait:
                raise
            self._failed(error)

    def __iter__(self) -> Iterator[Capture]:
        while True:
            if self._stream:
                frame, taken = self._capture(self._stream) or (None, math.inf)
            else:
                frame, taken = None, math.inf
                self._await_stream()
            # A late frame was taken before the empty capture that came in its place.
            self._timestamp = max(min(taken, time.monotonic()), self._timestamp + 1e-6)
            yield Capture(frame, self._timestamp)

    def meter(self, frame: Frame, sample: Sample) -> None:
        if self._stream:
            self._stream.meter(frame, sample)

    def close(self) -> None:
        stream, self._stream, self._stalled = self._stream or self._stalled, None, None
        if opening := self._opening:
            self._opening = None
            with suppress(TimeoutError, UnavailableError):
                stream = opening.result(STALL_TIMEOUT_S)
        if stream:
            stream.close()

    def _capture(self, stream: Stream) -> Capture | None:
        with suppress(RuntimeError, OSError):
            if capture := stream.capture(DEADLINE_S):
                self.fault, self._since, self._failures = None, time.monotonic(), 0
                return capture
            if time.monotonic() - self._since <= STALL_TIMEOUT_S:
                return None
        # Closing may freeze every thread, so it waits until this empty capture has reached the outputs.
        self.fault = f"the camera has stopped giving frames: {stream.remedy}"
        self._stream, self._stalled = None, stream
        return None

    def _await_stream(self) -> None:
        if not self._opening:
            time.sleep(DEADLINE_S)
            if self._stalled or time.monotonic() - self._since > RETRY_S:
                self._reopen()
        elif wait([self._opening], DEADLINE_S).done:
            opening, self._opening = self._opening, None
            try:
                self._adopt(opening.result())
            except UnavailableError as error:
                self._failed(error)
        elif time.monotonic() - self._since > REOPEN_TIMEOUT_S:
            raise UnavailableError("the camera's driver does not answer: switch off and check its cable")

    def _reopen(self) -> None:
        """Close and open on a thread that may be abandoned, since either can block."""
        stalled, self._stalled, self._since = self._stalled, None, time.monotonic()
        opening = self._opening = Future[Stream]()

        def work() -> None:
            try:
                if stalled:
                    with suppress(RuntimeError, OSError):  # opening will say whether it matters
                        stalled.close()
                opening.set_result(self._open_stream())
            except Exception as error:
                opening.set_exception(error)

        threading.Thread(target=work, name="camera", daemon=True).start()

    def _adopt(self, stream: Stream) -> None:
        self._stream, self._since = stream, time.monotonic()
        self.view, self.field_of_view = stream.view, stream.field_of_view

    def _failed(self, error: UnavailableError) -> None:
        self.fault, self._since = str(error), time.monotonic()
        if not isinstance(error, NoCameraError):
            self._failures += 1
        if self._failures >= MAX_ATTEMPTS or isinstance(error, RestartNeededError):
            raise error
