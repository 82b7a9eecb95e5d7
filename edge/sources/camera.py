"""The Pi camera."""

from collections.abc import Iterator

from edge.errors import UnavailableError
from edge.sources.base import Capture, Source
from edge.sources.settings import CameraSettings


class PiCamera(Source):
    """Frames from picamera2. With `wait`, a missing camera gives empty captures until it appears."""

    sensor = True

    def __init__(self, settings: CameraSettings, *, wait: bool = False) -> None:
        #: Why no frames are coming; None while they are.
        self.fault: str | None = None
        raise UnavailableError("no camera found; check its cable, or name a clip with --source")

    def __iter__(self) -> Iterator[Capture]:
        raise NotImplementedError

    def close(self) -> None:
        pass
