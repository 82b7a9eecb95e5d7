"""Mirrors and turns the frames of any source."""

from collections.abc import Iterator

from edge.errors import InputError
from edge.frame import Frame
from edge.sample import Sample
from edge.settings.camera import CameraSettings
from edge.sources.base import Capture, Source

ROTATIONS = (0, 90, 180, 270)


class OrientedSource(Source):
    """Another source, mirrored if the settings say so, and then turned clockwise by `rotation`.

    Its attributes describe the last capture that it gave, so `view` changes with the first frame that is turned anew.
    """

    def __init__(self, source: Source, settings: CameraSettings) -> None:
        self._source, self._mirror = source, settings.mirror
        self.sensor, self.mirrored = source.sensor, source.mirrored != settings.mirror
        self.rotation = settings.rotation
        self._follow_source()

    @property
    def rotation(self) -> int:
        """Degrees clockwise. Any thread may set it, and it holds from the next capture."""
        return self._rotation

    @rotation.setter
    def rotation(self, degrees: int) -> None:
        if degrees not in ROTATIONS:
            raise InputError("the rotation must be 0, 90, 180 or 270")
        self._rotation = int(degrees)

    def __iter__(self) -> Iterator[Capture]:
        for capture in self._source:
            turn = self._follow_source()
            if capture.frame and (turn or self._mirror):
                yield Capture(capture.frame.turned(turn, self._mirror), capture.timestamp)
            else:
                yield capture

    def meter(self, frame: Frame, sample: Sample) -> None:
        self._source.meter(frame, sample)

    def close(self) -> None:
        self._source.close()

    def _follow_source(self) -> int:
        """Bring the attributes up to date, and give the turn that comes before any mirroring.

        `Frame.turned` and the views in stored calibrations both put the turn first, which reverses its direction.
        """
        source, turn = self._source, -self._rotation % 360 if self._mirror else self._rotation
        self.view, self.fault, self.field_of_view = source.view, source.fault, source.field_of_view
        if turn:
            self.view += f", turned {turn}"
        if self._mirror:
            self.view += ", mirrored"
        return turn
