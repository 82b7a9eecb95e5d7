"""The Pi camera as a source: it meets every deadline, whether the camera runs, stalls or is missing."""

import math
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path

from edge.errors import UnavailableError
from edge.frame import Frame
from edge.sample import Sample
from edge.settings.camera import CameraSettings
from edge.sources.base import DEADLINE_S, Capture, Source
from edge.sources.metering import Metering
from edge.sources.picamera import CameraFrame, NoCameraError, Stream

STALL_TIMEOUT_S = 2.0  # seconds without a frame before the camera is reopened; starting takes up to one
RETRY_S = 2.0  # seconds between attempts to open it
REOPEN_TIMEOUT_S = 20.0  # seconds that closing and opening may take
MAX_ATTEMPTS = 30  # failures of a camera that is there; picamera2 leaks a descriptor with each
DEVICES = Path("/dev")


class PiCamera(Source):
    """Frames from picamera2, newest first and without a copy.

    Parameters:
        settings: the [camera] table.
        wait: give empty captures until the camera can be opened, instead of raising `UnavailableError`.

    Iterating raises `UnavailableError` when only a new process can get the camera back.
    """

    sensor = True

    def __init__(self, settings: CameraSettings, *, wait: bool = False) -> None:
        self._settings = settings
        self.mirrored = settings.mirror
        self.view = "no camera yet"
        self._stream: Stream | None = None
        self._opening: Future[Stream] | None = None
        self._latest: CameraFrame | None = None
        self._timestamp = 0.0
        self._since = 0.0  # when the last frame came, or the last attempt to open began or ended
        self._failures = 0
        self._drivers = _drivers()
        try:
            self._adopt(Stream(settings))
        except UnavailableError as error:
            if not wait:
                raise
            self._failed(error)

    def __iter__(self) -> Iterator[Capture]:
        while True:
            self._latest = None
            if self._stream:
                self._capture(self._stream)
            else:
                self._await_stream()
            frame, taken = None, time.monotonic()
            if self._latest:
                # On a Pi, which never suspends, the sensor's clock is that of time.monotonic.
                frame, taken = self._latest.frame, min(taken, self._latest.metadata["SensorTimestamp"] / 1e9)
                if self._settings.rotation or self._settings.mirror:
                    frame = frame.turned(self._settings.rotation, self._settings.mirror)
            # A late frame was taken before the empty capture that came in its place.
            self._timestamp = max(taken, self._timestamp + 1e-6)
            yield Capture(frame, self._timestamp)

    def meter(self, frame: Frame, sample: Sample) -> None:
        if not (self._settings.meter_face and self._stream and self._latest):
            return
        if controls := self._metering.update(frame, sample, self._latest.metadata, self._timestamp):
            self._stream.set(controls)

    def close(self) -> None:
        stream, self._stream, self._latest = self._stream, None, None
        if opening := self._opening:
            self._opening = None
            with suppress(TimeoutError, UnavailableError):
                stream = opening.result(STALL_TIMEOUT_S)
        if stream:
            stream.close()

    def _capture(self, stream: Stream) -> None:
        try:
            self._latest = stream.capture(DEADLINE_S)
        except (RuntimeError, OSError):  # libcamera has dropped the camera
            self._since = -math.inf
        if self._latest:
            self.fault, self._since, self._failures = None, time.monotonic(), 0
        elif time.monotonic() - self._since > STALL_TIMEOUT_S:
            self.fault = "the camera has stopped giving frames: switch off and check its cable"
            self._reopen()

    def _await_stream(self) -> None:
        if not self._opening:
            time.sleep(DEADLINE_S)
            if time.monotonic() - self._since > RETRY_S:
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
        if _drivers() != self._drivers:
            raise UnavailableError("the camera's drivers have changed, which takes a restart")
        stalled, self._stream, self._since = self._stream, None, time.monotonic()
        opening = self._opening = Future[Stream]()

        def work() -> None:
            try:
                if stalled:
                    with suppress(RuntimeError, OSError):  # opening will say whether it matters
                        stalled.close()
                opening.set_result(Stream(self._settings))
            except Exception as error:
                opening.set_exception(error)

        threading.Thread(target=work, name="camera", daemon=True).start()

    def _adopt(self, stream: Stream) -> None:
        self._stream, self._since = stream, time.monotonic()
        self._metering = Metering(stream.limits, stream.frame_us)
        number, rotation = self._settings.number, self._settings.rotation
        parts = [f"camera {number}: {stream.name}"]
        if rotation:
            parts.append(f"turned {rotation}")
        if self.mirrored:
            parts.append("mirrored")
        self.view = ", ".join(parts)

    def _failed(self, error: UnavailableError) -> None:
        self.fault, self._since = str(error), time.monotonic()
        if not isinstance(error, NoCameraError):
            self._failures += 1
        if self._failures >= MAX_ATTEMPTS:
            raise error


def _drivers() -> set[Path]:
    """picamera2 tells a Pi 5 from the others by these, once, as it is imported; early in a boot they are missing."""
    return set(DEVICES.glob("video*"))
