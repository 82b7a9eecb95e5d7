"""Frames in, samples out."""

import math
import os

from edge.errors import InputError
from edge.frame import Frame, Pixels, require_video_size
from edge.sample import VERSION, Blob, Face, Reason, Sample, State
from edge.settings.tracking import TrackingSettings
from edge.skin.prior import load_prior
from edge.skin.zhang import Zhang
from edge.tracking.blobs import BlobTracker
from edge.tracking.face_check import FaceCheck
from edge.tracking.lock import FaceLock
from edge.tracking.workspace import Workspace


class Tracker:
    """Finds skin in each frame and holds on to the user's face.

        tracker = Tracker()
        for timestamp, frame in frames:
            sample = tracker.update(frame, timestamp)

    It reads no clock and starts no thread, so the same frames and timestamps give the same samples. One thread may
    use it at a time.

    Parameters:
        settings: the [tracking] table.
        boot: for the samples; random unless given.
    """

    def __init__(self, settings: TrackingSettings | None = None, *, boot: str | None = None) -> None:
        settings = settings or TrackingSettings()
        zhang, prior = Zhang(settings.models), load_prior(settings.models)
        self._blobs = BlobTracker(settings, zhang, prior)
        self._lock = None
        if settings.follow == "face":
            self._lock = FaceLock(FaceCheck(settings.models), zhang, prior, settings.forget_after)
        self._boot, self._seq = boot or os.urandom(4).hex(), -1
        self._workspace: Workspace | None = None
        self._size = 0, 0
        self.seat: tuple[float, float, float] | None = None
        self.field_of_view = 0.0
        self.upright_turn = 0

    @property
    def mask(self) -> Pixels | None:
        """The last frame's skin as 0 and 1, in cells of several pixels; the next frame overwrites it."""
        return self._blobs.mask

    def update(self, frame: Frame | Pixels, timestamp: float) -> Sample:
        """The sample for an H×W×3 uint8 RGB array or a `Frame`, taken at `timestamp` seconds. The frame is not kept."""
        if not isinstance(frame, Frame):
            frame = Frame.from_rgb(frame)
        timestamp, workspace, lock = _seconds(timestamp), self._workspace, self._lock
        if self._size != (frame.width, frame.height):
            require_video_size(frame.width, frame.height)
            self._size, workspace = (frame.width, frame.height), None
        if lock is None:
            blobs = self._blobs.update(frame, timestamp)
            return self._sample(timestamp, self._blobs.followed, blobs)
        if workspace is None:
            workspace = self._workspace = Workspace(frame.width, frame.height, lock.CELLS_ACROSS)
            lock.forget()
        workspace.grid.read(frame)
        found = lock.update(frame, workspace, timestamp)
        return self._sample(timestamp, found, self._blobs.update(frame, timestamp, *lock.seen))

    def skip(self, timestamp: float, reason: Reason) -> Sample:
        """The sample for a frame that did not come, or cannot be believed."""
        self._blobs.interrupt()
        if self._lock:
            self._lock.interrupt()
        return self._sample(_seconds(timestamp), reason, ())

    def _sample(self, timestamp: float, found: Face | Reason, blobs: tuple[Blob, ...]) -> Sample:
        self._seq += 1
        state: State = (self._lock or self._blobs).state
        face, reason = (found, None) if isinstance(found, Face) else (None, found)
        return Sample(VERSION, self._boot, self._seq, timestamp, *self._size, state, not reason, reason, face, blobs)


def _seconds(timestamp: float) -> float:
    if not math.isfinite(timestamp):
        raise InputError(f"a timestamp is a finite number of seconds, not {timestamp}")
    return float(timestamp)
