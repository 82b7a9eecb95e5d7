"""What the daemon asks of a source of frames."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

from edge.frame import Frame
from edge.sample import Sample

DEADLINE_S = 0.1  # seconds that a source may keep the loop waiting


class Capture(NamedTuple):
    """A frame and when it was taken. The frame is good until the next one is asked for."""

    frame: Frame | None  # None when the deadline passed with no frame
    timestamp: float  # seconds on a clock that never steps; live sources use that of `time.monotonic`


class Source(ABC):
    """A stream of frames. Making one raises a `SkintrackError` if it cannot be opened."""

    #: Names the view (camera, size, rotation, mirroring). A calibration holds for one view only.
    view: str
    #: Whether the user's left is on the picture's left, as in a mirror.
    mirrored: bool = False
    #: Whether frames come from a sensor, whose noise makes two equal frames a fault. Files may repeat a picture.
    sensor: bool = False
    #: Degrees across the frame's longer side, or 0 if that is not known. It changes only when `view` does.
    field_of_view: float = 0.0
    #: Why no frames are coming, while none are.
    fault: str | None = None

    @abstractmethod
    def __iter__(self) -> Iterator[Capture]:
        """Captures at the source's own pace, at least one every `DEADLINE_S`. A clip ends; a camera does not."""

    @abstractmethod
    def close(self) -> None: ...

    def meter(self, frame: Frame, sample: Sample) -> None:  # noqa: B027
        """Hear what was found in the last frame. A camera exposes for the face."""
