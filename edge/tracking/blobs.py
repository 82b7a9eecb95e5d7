"""Finds the skin of people in a frame, keeps each blob's id, and in blob mode holds on to one of them."""

import math
from collections.abc import Callable
from itertools import islice

from edge.frame import Frame
from edge.kernels.crops import FaceBox
from edge.kernels.glance import survey
from edge.kernels.window import Window
from edge.sample import Blob, Face, Reason, State
from edge.settings.tracking import TrackingSettings
from edge.skin.prior import Prior
from edge.skin.uagm import SkinModel
from edge.tracking.absence import is_at_edge
from edge.tracking.blob_track import BlobTrack
from edge.tracking.clock import TICK_S, has_passed
from edge.tracking.face_blob import FaceBlob, clear_head, clear_neck
from edge.tracking.glance import Glance
from edge.tracking.light import colour_fault
from edge.tracking.skin_finder import SkinFinder
from edge.tracking.sweeps import FACE_HELD, NO_FACE, SEEKING_BLOB, SweepTimer

FIRST_SWEEP_S = 3 * TICK_S  # in face mode, by when a face that is there from the start is locked and needs no look
MAX_LOOKS = 3  # in one frame, a sweep included, which bounds its time
MAX_NEW = 3  # candidates taken from one sweep
MIN_STILL_LOGIT = 3.0  # a candidate that is less sure gets a close look only if it moves
MAX_GAP_S = 1.0  # between frames; after more, a blob in the same place may be another
MIN_RIVAL_SHARE = 0.25  # of a blob's area; a smaller one that it touches is a part of it, such as a finger
MIN_KEPT_SHARE = 0.5  # of its area that a blob must keep when one that touches it is taken away


class BlobTracker:
    """Lists the blobs in frames of the glance's size.

    A sweep of the whole frame gives candidates, and a close look at each says whether it is skin and outlines it.
    Both ask the network, so they are spread over time, and a blob is followed by its colours in between.
    """

    def __init__(
        self, settings: TrackingSettings, glance: Glance, finder: SkinFinder, prior: Prior, new_id: Callable[[], int]
    ) -> None:
        self._glance, self._finder, self._prior, self._new_id = glance, finder, prior, new_id
        self._max_listed, self._following = settings.blobs, settings.follow == "blob"
        self._max_tracks = max(settings.blobs, self._following)
        #: In blob mode, the followed blob in the last frame, or why there is none.
        self.followed: Face | Reason = "no skin"
        self.state: State = "searching"
        self._shown: list[Window] = []  # the stencils of the last frame's blobs
        self._time = -math.inf
        self._begin(self._time)

    def update(
        self, frame: Frame, time: float, face: FaceBox | None = None, skin: SkinModel | None = None
    ) -> tuple[Blob, ...]:
        """The frame's blobs, largest first. `face` is the user's, if it is confirmed in this frame, with its skin."""
        if time - self._time > MAX_GAP_S:
            self._begin(time)
        self._time = time
        own = None
        if face:
            own = self._hold_face(face).update(frame, time, face, skin)
        elif self._face:
            self._release_face(frame, self._face, time)
        sweeping = self._max_tracks and self._sweep_is_due(frame, time, face)
        looks = MAX_LOOKS - 1 if sweeping else MAX_LOOKS
        if self._tracks:
            looks -= self._follow(frame, time, looks)
        if sweeping:
            self._sweep(frame, time, face, looks)
        if not (self._tracks or self._following):
            self._shown = []
            return (own,) if own and self._max_listed else ()
        return self._list(frame, time, own)

    def forget(self) -> None:
        """The next frame has nothing to do with the last."""
        self._time = -math.inf

    def interrupt(self) -> None:
        """A frame is missing."""
        if self.state == "locked":
            self.state = "lost"

    def paint(self, canvas: Window) -> None:
        """Make a window's mask the last frame's blobs."""
        canvas.mask.fill(0)
        if self._face:
            self._face.stamp_on(canvas)
        for stencil in self._shown:
            canvas.stamp(stencil)

    def _begin(self, time: float) -> None:
        self._tracks: list[BlobTrack] = []
        self._face: FaceBlob | None = None
        self._followed_id = 0
        self._sweeps = SweepTimer(self._glance, time if self._following else time + FIRST_SWEEP_S)

    def _hold_face(self, box: FaceBox) -> FaceBlob:
        """The blob that was on this face before it was locked gives it its id."""
        face = self._face
        if face is None or abs(box.centre - face.box.centre) > abs(box.across):
            face = self._face = FaceBlob(box)
            on_face = [track for track in self._tracks if face.covers(track.box)]
            self._tracks = [track for track in self._tracks if track not in on_face]
            largest = max(on_face, key=lambda track: track.area, default=None)
            face.id = (largest and largest.id) or self._new_id()
        return face

    def _release_face(self, frame: Frame, face: FaceBlob, time: float) -> None:
        """A face that the lock has lost may still be skin, unless it was on its way out of the frame."""
        if self._max_tracks and not is_at_edge(face.box, *frame.size):
            self._tracks.append(BlobTrack(face.outline, time, face.id))
        self._sweeps.hurry(time + TICK_S)
        self._face = None

    def _follow(self, frame: Frame, time: float, max_looks: int) -> int:
        """Returns how many close looks it took."""
        for track in self._tracks:
            track.follow(frame, time)
        followed = self._followed_id or None
        due = [track for track in self._tracks if track.needs_look(time, track.id == followed)]
        for track in due:
            if not track.id and track.is_furniture():
                track.miss(time)
        due = [track for track in due if track.id or track.stencil]
        for track in sorted(due, key=lambda track: (track.id != followed, track.evidence.looked))[:max_looks]:
            if track in self._tracks:
                self._look(frame, track, time)
        self._tracks = [track for track in self._tracks if not track.expired(time)]
        return min(len(due), max_looks)

    def _sweep_is_due(self, frame: Frame, time: float, face: FaceBox | None) -> bool:
        seeking = self._following and self.state != "locked"
        periods = FACE_HELD if face else SEEKING_BLOB if seeking else NO_FACE
        if has_passed(time, self._glance.time + periods.glance):
            self._glance.take(frame, time, face)
        return self._sweeps.allows_sweep(time, periods, self._stencils)

    def _stencils(self) -> list[Window]:
        return [track.stencil for track in self._tracks if track.stencil]

    def _sweep(self, frame: Frame, time: float, face: FaceBox | None, spare_looks: int) -> None:
        room = self._max_tracks + MAX_NEW - len(self._tracks)
        if room <= 0 or (self._following and self._colour_fault()):
            return
        for candidate in islice(self._finder.sweep(frame, face, self._stencils()), min(MAX_NEW, room)):
            if any(track.stencil is None and track.overlaps(candidate.shape.box) for track in self._tracks):
                continue
            self._tracks.append(track := BlobTrack(candidate.shape.box, time))
            sure = candidate.confidence >= MIN_STILL_LOGIT
            if sure and spare_looks:
                spare_looks -= 1
                self._look(frame, track, time)
            else:
                track.watch(frame, candidate, time, must_move=not sure)

    def _look(self, frame: Frame, track: BlobTrack, time: float) -> None:
        look = self._finder.look(frame, track.box)
        if self._face:
            clear_head(look.window, self._face.box)
            if not track.id:
                clear_neck(look.window, self._face.box)
        sighting = look.blob_in(track.box)
        confidence = track.judge(frame, sighting, time)
        if sighting is None or confidence is None:
            return
        touched = [other for other in self._tracks if other is not track and other.touches(sighting)]
        rivals = [other for other in touched if self._stays_apart(other, track)]
        if rivals and track.id and track.shape:
            # The network cannot part two blobs that touch, so the outline from before they did is kept.
            track.evidence.count(confidence, time)
            return
        if rivals:
            sighting = look.blob_in(track.box, without=[other.stencil for other in rivals if other.stencil])
            if not (sighting and MIN_KEPT_SHARE * track.area < sighting.shape.area < track.area / MIN_KEPT_SHARE):
                track.miss(time)
                return
        self._tracks = [other for other in self._tracks if other in rivals or other not in touched]
        track.take(frame, sighting._replace(confidence=confidence), time, self._glance.zhang, self._prior)
        if not track.id and track.evidence.believed:
            track.id = self._new_id()

    def _stays_apart(self, other: BlobTrack, track: BlobTrack) -> bool:
        if not (other.id and track.id):
            return bool(other.id)
        return other.id == self._followed_id or other.area >= MIN_RIVAL_SHARE * track.area

    def _list(self, frame: Frame, time: float, own: Blob | None) -> tuple[Blob, ...]:
        blobs, self._shown = [], []
        for track in self._tracks:
            if (shape := track.listed_shape(frame)) and track.stencil:
                blobs.append(Blob(track.id, *shape))
                self._shown.append(track.stencil)
        blobs.sort(key=_largest_first)
        if self._following:
            own = self._choose(frame, time, blobs)
        if own:  # it is listed however small it is
            blobs = [own, *(blob for blob in blobs if blob is not own)]
        return tuple(sorted(blobs[: self._max_listed], key=_largest_first))

    def _choose(self, frame: Frame, time: float, blobs: list[Blob]) -> Blob | None:
        """The followed blob while it lasts, even through frames in which it is not seen, and then the largest."""
        if not (self._followed_id and any(track.id == self._followed_id for track in self._tracks)):
            self._followed_id = blobs[0].id if blobs else 0
        for blob in blobs:
            if blob.id == self._followed_id:
                self.state = "locked"
                self.followed = Face(blob.x, blob.y, round(math.sqrt(blob.area), 1), blob.id)
                return blob
        if self.state == "locked":
            self.state = "lost"
            self._glance.take(frame, time)
        self.followed = self._colour_fault() or "no skin"
        return None

    def _colour_fault(self) -> Reason | None:
        return colour_fault(survey(self._glance.grid.rgb))


def _largest_first(blob: Blob) -> int:
    return -blob.area
