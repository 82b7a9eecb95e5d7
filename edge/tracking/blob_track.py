"""One blob over time: the network outlines it now and then, and Bergasa's Gaussian marks its skin in every frame."""

import math

import numpy as np

from edge.frame import Frame
from edge.kernels.chroma import Classifier, Gaussian
from edge.kernels.stencil import Stencil
from edge.kernels.window import Box, Shape
from edge.skin.prior import Prior
from edge.skin.uagm import SkinModel
from edge.skin.zhang import Zhang
from edge.tracking.blob_evidence import MIN_SLIP, Evidence
from edge.tracking.blob_skin import model_of
from edge.tracking.clock import SLACK_S, TICK_S, has_passed
from edge.tracking.skin_finder import Candidate, Sighting

TRIAL_S = 6 * TICK_S  # in which a new blob must come to be believed
MAX_UNSEEN_S = 6 * TICK_S  # for which a blob keeps its id without being seen
FOLLOWED_S = 2 * TICK_S  # between looks at the blob that blob mode follows
MOVING_S = 5 * TICK_S  # at any other
STILL_S = 15 * TICK_S  # and at one that has not changed

# How much a blob's colours have changed since its last outline, as a share of their levels.
MAX_STILL_CHANGE = 0.025  # noise
MAX_DOUBTED_CHANGE = 0.1  # up to this, the match alone keeps a still blob that the network cannot find
MAX_CHANGE = 0.12  # with more, it may be a match with something else, so the network must look
MAX_CARRIED_CHANGE = 0.15  # up to this, its motion alone keeps a blob that the network cannot find
MAX_MOVED_CHANGE = 0.3  # with more, its motion says nothing either

MIN_LOGIT = -0.3  # a look that is less sure has not seen the blob
SURE_LOGIT = 2.8  # a look that is less sure does not replace an outline that still matches
NEW_OUTLINE_LOGIT = 2.8  # at which the network alone is believed about an outline that is unlike the last
MAX_GROWTH = 1.7  # of an outline's area, or shrinking, for it to be like the last
MAX_OFFSET = 0.3  # of √area from where it was expected, likewise
MIN_TOUCHING = 0.15  # of the smaller one's area that two outlines must share to have run together
MIN_INSET = 0.36  # of √area, from the centroid to the frame's edge; half a disc has 0.34

_ANY_COLOUR = Classifier(Gaussian(1 / 3, 1 / 3, 0.1, 0, 0.1), 3, 1)


class BlobTrack:
    """A place that may be a person's skin. It has a `shape` in the frames in which it is seen."""

    def __init__(self, box: Box, time: float, blob_id: int = 0) -> None:
        self.id = blob_id  # 0 until it is believed
        self.box, self.evidence = box, Evidence(bool(blob_id))
        self.area = box[2] * box[3] if blob_id else 0  # of the last outline, in pixels
        self.shape: Shape | None = None
        self.stencil: Stencil | None = None
        self._model: SkinModel | None = None
        self._born = self._seen = self._moved = time
        self._change = math.inf
        self._cut_centre = 0j  # of the last outline
        self._must_move = False
        self._velocity = 0j  # pixels a second
        self._centre: complex | None = None

    def follow(self, frame: Frame, time: float) -> None:
        """Find the blob by its colours. If they have changed much it has no shape until the network has looked."""
        stencil, elapsed = self.stencil, time - self._moved
        if stencil is None:
            return
        ahead = self._velocity * min(elapsed, 2 * TICK_S) / stencil.step
        left, top = stencil.left, stencil.top
        self._change = stencil.follow(
            frame, left + stencil.step * round(ahead.real), top + stencil.step * round(ahead.imag)
        )
        self.box = self.box[0] + stencil.left - left, self.box[1] + stencil.top - top, self.box[2], self.box[3]
        self._moved = time
        self.shape = stencil.shape if self._change <= MAX_CHANGE else None
        if self.shape:
            self._see(self.shape, time)

    def needs_look(self, time: float, followed: bool) -> bool:
        if self.stencil and not self.shape:
            return True
        if not self.evidence.believed or not self.stencil:
            period = TICK_S
        elif followed:
            period = FOLLOWED_S
        else:
            period = STILL_S if self._change <= MAX_STILL_CHANGE else MOVING_S
        return has_passed(time, self.evidence.looked + period)

    def watch(self, frame: Frame, candidate: Candidate, time: float, must_move: bool) -> None:
        """Follow a candidate for a moment before asking the network, since most of them are furniture."""
        self.evidence.looked, self._must_move = time, must_move
        self._adopt(Stencil(frame, candidate.window, self.box, candidate.step, _ANY_COLOUR), candidate.shape, time)

    def is_furniture(self) -> bool:
        """Whether a candidate that has only been watched has kept its place among its surroundings."""
        watched = self._must_move and self._model is None
        return bool(watched and self.shape and self.stencil and self.stencil.slip() < MIN_SLIP)

    def judge(self, frame: Frame, sighting: Sighting | None, time: float) -> float | None:
        """The logit of a look whose outline may replace the last. Any other is counted here, and gives None."""
        stencil, change, evidence = self.stencil, self._change, self.evidence
        if stencil and sighting and not self.shape:  # it may only have outrun the match
            moved = (complex(sighting.shape.x, sighting.shape.y) - self._cut_centre) / stencil.step
            left, top = stencil.origin
            left, top = left + stencil.step * round(moved.real), top + stencil.step * round(moved.imag)
            change = stencil.follow(frame, left, top)
        matched, listed = change <= MAX_MOVED_CHANGE, bool(self.id and self.shape)
        motion = evidence.note_motion(stencil.slip(), time) if stencil and matched else 0.0
        logit = sighting.confidence if sighting else MIN_LOGIT
        if sighting and (not self.id or (matched and self._resembles(sighting.shape))):
            logit += max(motion, evidence.credit()) if self.id else motion
            if logit >= (SURE_LOGIT if listed else MIN_LOGIT):
                return logit
        elif logit >= NEW_OUTLINE_LOGIT:
            evidence.question_past()
            return logit + motion
        moving = bool(self.id and motion and change <= MAX_CARRIED_CHANGE)
        if moving or (listed and change <= MAX_DOUBTED_CHANGE):
            evidence.doubt(min(logit, 0) + motion, time)
            if evidence.total > 0 and (not moving or self._carry_outline(frame, time)):
                return None
        self.miss(time)
        return None

    def _carry_outline(self, frame: Frame, time: float) -> bool:
        """Keep the outline but take its colours afresh, or they would soon match no more."""
        old, model = self.stencil, self._model
        if not (old and model and (outline := old.show_outline())):
            return False
        self._adopt(Stencil(frame, old, outline.box, old.step, model.classifier), outline, time)
        return self.shape is not None

    def _resembles(self, outline: Shape) -> bool:
        """Whether a new outline has about the size of the last, and lies where that has moved to."""
        if not (self.stencil and self.area / MAX_GROWTH < outline.area < self.area * MAX_GROWTH):
            return False
        moved = complex(self.stencil.left, self.stencil.top) - complex(*self.stencil.origin)
        return abs(complex(outline.x, outline.y) - self._cut_centre - moved) < MAX_OFFSET * math.sqrt(self.area)

    def overlaps(self, box: Box) -> bool:
        return all(-box[axis + 2] < box[axis] - self.box[axis] < self.box[axis + 2] for axis in (0, 1))

    def touches(self, sighting: Sighting) -> bool:
        """Whether another blob's new outline has taken in a good part of this one, or is itself largely this one."""
        if not (self.stencil and self.overlaps(sighting.shape.box)):
            return False
        window = sighting.workspace.window
        outline = window.mask.copy()
        window.stamp(self.stencil, 0)
        shared = sighting.shape.area - int(np.count_nonzero(window.mask)) * window.step**2
        window.mask[:] = outline
        return shared >= MIN_TOUCHING * min(self.area, sighting.shape.area)

    def miss(self, time: float) -> None:
        self.evidence.count(-math.inf, time)
        self.shape = self.stencil = self._centre = None

    def take(self, frame: Frame, sighting: Sighting, time: float, zhang: Zhang, prior: Prior) -> None:
        """Adopt the outline that the network has just given, and adapt the Gaussian to the skin in it."""
        window = sighting.workspace.window
        model = self._model = model_of(sighting.workspace, self._model, zhang, prior)
        stencil = model and Stencil(frame, window, sighting.shape.box, window.step, model.classifier)
        if stencil and stencil.shape:
            self.evidence.count(sighting.confidence, time)
            self._adopt(stencil, sighting.shape, time)
        else:
            self.miss(time)

    def expired(self, time: float) -> bool:
        if self.id:
            return time - self._seen > MAX_UNSEEN_S + SLACK_S
        return self.stencil is None or self.evidence.refuted or time - self._born > TRIAL_S + SLACK_S

    def listed_shape(self, frame: Frame) -> Shape | None:
        """None while it is doubtful, or mostly out of the frame, when its centroid would mislead."""
        shape = self.shape
        if shape and self.id and self.evidence.total > 0:
            inset = min(shape.x, shape.y, frame.width - 1 - shape.x, frame.height - 1 - shape.y)
            return shape if inset * inset >= MIN_INSET**2 * shape.area else None
        return None

    def _adopt(self, stencil: Stencil, outline: Shape, time: float) -> None:
        self.stencil, self.shape, self.box, self.area = stencil, stencil.shape, outline.box, outline.area
        self._cut_centre = complex(outline.x, outline.y)
        self._moved = time
        if stencil.shape:
            self._see(stencil.shape, time)

    def _see(self, shape: Shape, time: float) -> None:
        centre = complex(shape.x, shape.y)
        if self._centre is not None and time > self._seen:
            self._velocity = (centre - self._centre) / (time - self._seen)
        self._centre = centre
        if self.evidence.total > 0:
            self._seen = time
