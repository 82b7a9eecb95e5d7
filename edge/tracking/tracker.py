"""Frames in, samples out."""

import math
import os

from edge.errors import InputError
from edge.frame import Frame, Pixels
from edge.sample import VERSION, Blob, Face, Reason, Sample, State
from edge.skin.prior import load_prior
from edge.skin.zhang import Zhang
from edge.tracking.blob_list import BlobList
from edge.tracking.largest import LargestBlob
from edge.tracking.settings import TrackingSettings
from edge.tracking.view import View


class Tracker:
    def __init__(self, settings: TrackingSettings | None = None, *, boot: str | None = None) -> None:
        self._settings = settings or TrackingSettings()
        self._boot, self._seq = boot or os.urandom(4).hex(), -1
        self._follower = LargestBlob(Zhang(self._settings.models), load_prior(self._settings.models))
        self._list = BlobList()
        self._view: View | None = None
        self._state: State = "searching"

    @property
    def mask(self) -> Pixels | None:
        return self._view.grid.mask if self._view else None

    def update(self, frame: Frame | Pixels, timestamp: float) -> Sample:
        if not isinstance(frame, Frame):
            frame = Frame.from_rgb(frame)
        if not math.isfinite(timestamp):
            raise InputError(f"a timestamp is a number of seconds, not {timestamp}")
        view = self._view
        if view is None or view.grid.width != frame.width or view.grid.height != frame.height:
            view = self._view = View(frame.width, frame.height)
        view.grid.read(frame)
        reason = self._follower.update(view)
        blobs = self._list.update(view.blobs.largest(max(self._settings.blobs, 1), view.least_area), view.grid.step)
        face = None if reason else Face(blobs[0].x, blobs[0].y, blobs[0].box[2], blobs[0].id)
        return self._sample(timestamp, reason, face, blobs[: self._settings.blobs])

    def skip(self, timestamp: float, reason: Reason) -> Sample:
        return self._sample(timestamp, reason, None, ())

    def _sample(self, timestamp: float, reason: Reason | None, face: Face | None, blobs: tuple[Blob, ...]) -> Sample:
        self._seq += 1
        self._state = "locked" if face else "searching" if self._state == "searching" else "lost"
        width, height = (self._view.grid.width, self._view.grid.height) if self._view else (0, 0)
        return Sample(
            VERSION, self._boot, self._seq, timestamp, width, height, self._state, bool(face), reason, face, blobs
        )
