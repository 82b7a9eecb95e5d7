"""Frames in, samples out."""

import cmath
import math
import os
import threading
from itertools import count

from edge.frame import Frame, Pixels, require_video_size
from edge.kernels.window import Window
from edge.sample import VERSION, Blob, Face, Reason, Sample, State
from edge.settings.tracking import TrackingSettings
from edge.skin.context import Context
from edge.skin.prior import load_prior
from edge.skin.zhang import Zhang
from edge.tracking.blobs import BlobTracker
from edge.tracking.clock import Clock, seconds
from edge.tracking.glance import Glance
from edge.tracking.lock import FaceLock
from edge.tracking.networks import FaceNetworks
from edge.tracking.seat import Seat
from edge.tracking.skin_finder import SkinFinder
from edge.tracking.turn import yaw_and_pitch
from edge.tracking.user import User

MASK_CELLS = 160  # along the frame's longer side


class Tracker:
    """Finds skin in each frame and holds on to the user's face.

        tracker = Tracker()
        for timestamp, frame in frames:
            sample = tracker.update(frame, timestamp)

    It reads no clock and starts no thread, so the same frames and timestamps give the same samples. Threads that share
    one take turns.

    Parameters:
        settings: the [tracking] table.
        boot: for the samples; random unless given.
    """

    def __init__(self, settings: TrackingSettings | None = None, *, boot: str | None = None) -> None:
        self._settings = settings = settings or TrackingSettings()
        self._zhang, self._prior = Zhang(settings.models), load_prior(settings.models)
        self._networks = FaceNetworks(settings.models) if settings.follow == "face" else None
        self._finder, self._clock = SkinFinder(Context(settings.models, self._zhang.table)), Clock()
        self._boot, self._seq = boot or os.urandom(4).hex(), -1
        self._new_track, self._new_blob_id = count(1).__next__, count(1).__next__
        # These are made for each size of frame.
        self._lock: FaceLock | None = None
        self._blobs: BlobTracker | None = None
        self._canvas: Window | None = None
        self._size = 0, 0
        self._busy = threading.Lock()  # the kernels run without the GIL, on memory that they trust to stay as it is
        #: The x, y and size in pixels of the user's face when calibrated. A face there is chosen first, and kept.
        self.seat: tuple[float, float, float] | None = None
        #: Degrees across the frame's longer side. Given this, a head that slides is not seen to turn.
        self.field_of_view = 0.0

    @property
    def mask(self) -> Pixels | None:
        """The last frame's skin as 0 and 1, in cells of several pixels; the next frame overwrites it."""
        with self._busy:
            if not (self._blobs and self._canvas):
                return None
            self._blobs.paint(self._canvas)
            return self._canvas.mask

    @property
    def upright_turn(self) -> int:
        """The clockwise degrees that would right the picture, when the reason is `sideways` or `upside down`."""
        return self._lock.upright_turn if self._lock else 0

    def update(self, frame: Frame | Pixels, timestamp: float) -> Sample:
        """The sample for an H×W×3 uint8 RGB array or a `Frame`, taken at `timestamp` seconds. The frame is not kept."""
        if not isinstance(frame, Frame):
            frame = Frame.from_rgb(frame)
        timestamp = seconds(timestamp)
        with self._busy:
            blobs = self._blobs
            if blobs is None or self._size != frame.size:
                blobs = self._resize(frame)
            step, time, lock = self._clock.advance(timestamp), self._clock.time, self._lock
            if step == math.inf:
                blobs.forget()
            if lock is None:
                listed = blobs.update(frame, time)
                return self._sample(timestamp, blobs.state, blobs.followed, listed)
            if step == math.inf or (lock.user and time - lock.user.face.seen > self._settings.forget_after):
                lock.forget()
            lock.update(frame, time, self.seat and Seat(*self.seat))
            if lock.state == "locked" and (user := lock.user):
                listed = blobs.update(frame, time, user.face.box, lock.skin.model)
                return self._sample(timestamp, lock.state, self._face(user), listed)
            return self._sample(timestamp, lock.state, lock.reason, blobs.update(frame, time))

    def skip(self, timestamp: float, reason: Reason) -> Sample:
        """The sample for a frame that did not come, or cannot be believed."""
        with self._busy:
            self._clock.stall()
            state: State = "searching"
            for part in self._blobs, self._lock:
                if part:
                    part.interrupt()
                    state = part.state
            return self._sample(seconds(timestamp), state, reason, ())

    def _resize(self, frame: Frame) -> BlobTracker:
        require_video_size(frame.width, frame.height)
        self._size, glance = frame.size, Glance(frame, self._zhang)
        self._canvas = Window.over(frame, -(-max(self._size) // MASK_CELLS))
        if self._networks:
            self._lock = FaceLock(glance, self._networks, self._prior, self._new_track)
        self._blobs = BlobTracker(self._settings, glance, self._finder, self._prior, self._new_blob_id)
        return self._blobs

    def _face(self, user: User) -> Face:
        (centre, across), turn = user.face.box, user.face.turn
        if self.field_of_view:  # the networks see the turn from the line to the camera, not from the lens's axis
            aside = (
                (2 * centre - complex(*self._size)) * math.tan(math.radians(self.field_of_view / 2)) / max(self._size)
            )
            turn -= cmath.rect(math.atan(abs(aside)), cmath.phase(aside))
        (width, roll), (yaw, pitch) = cmath.polar(across), yaw_and_pitch(turn)
        point = 100 * (centre + user.offset * width)
        x, y, size = round(point.real) / 100, round(point.imag) / 100, round(10 * width) / 10
        angle = round(10 * math.degrees(roll)) / 10
        return Face(x, y, size, user.track, angle, round(100 * yaw) / 100, round(100 * pitch) / 100)

    def _sample(self, timestamp: float, state: State, found: Face | Reason, blobs: tuple[Blob, ...]) -> Sample:
        self._seq += 1
        face, reason = (found, None) if isinstance(found, Face) else (None, found)
        return Sample(VERSION, self._boot, self._seq, timestamp, *self._size, state, not reason, reason, face, blobs)
