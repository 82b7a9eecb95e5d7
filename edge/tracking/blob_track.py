"""One blob over time: the network outlines it now and then, and Bergasa's Gaussian marks its skin in every frame."""

import math

import numpy as np

from edge.frame import Frame, Pixels
from edge.kernels.stencil import Stencil
from edge.kernels.window import Box, Shape
from edge.skin import uagm
from edge.skin.prior import Prior
from edge.skin.zhang import Zhang, hysteresis
from edge.tracking.skin_finder import Lens, Sighting

TICK_S = 1 / 15  # periods are multiples of this, so that they are the same at 15, 30 and 60 fps
SLACK_S = 0.008  # timestamps jitter, so a period is over this much early
MIN_LOGIT = 0.5  # a look that is less sure has not seen the blob
NEUTRAL_LOGIT = 2.0  # a look adds to the evidence by how much surer it is than this, or takes from it
MAX_STEP = 2.5  # of evidence from one look, so that it takes two to be believed
BELIEVED = 4.0  # evidence at which a blob is first listed
MAX_EVIDENCE = 8.0  # so that a blob that has become doubtful is dropped within a few looks
TRIAL_S = 6 * TICK_S  # in which a new blob must come to be believed
MAX_UNSEEN_S = 6 * TICK_S  # for which a blob keeps its id without being seen
FOLLOWED_S = 2 * TICK_S  # between looks at the blob that blob mode follows
MOVING_S = 5 * TICK_S  # at any other
STILL_S = 15 * TICK_S  # and at one that has not changed
MAX_STILL_CHANGE = 0.025  # of a blob's levels: noise
MAX_CHANGE = 0.09  # more, and the match may be with something else
MIN_MARKED = 0.6  # of the outline that the Gaussian must mark, or it is fitted afresh
MIN_PROPOSED = 0.5  # of the outline that Zhang's mask must cover to be fitted to; it misses much dim skin
MAIN_COLOUR = 0.5  # an outline is mostly skin, so a small class nearer the prototype is not it
MIN_TOUCHING = 0.15  # of the smaller one's area that two outlines must share to have run together
MIN_INSET = 0.36  # of √area, from the centroid to the frame's edge; half a disc has 0.34


class BlobTrack:
    """A place that may be a person's skin. It has a `shape` in the frames in which it is seen."""

    def __init__(self, box: Box, time: float, blob_id: int = 0) -> None:
        self.id = blob_id  # 0 until it is believed
        self.box, self.evidence = box, BELIEVED if blob_id else 0.0
        self.area = box[2] * box[3] if blob_id else 0  # of the last outline, in pixels
        self.shape: Shape | None = None
        self.stencil: Stencil | None = None
        self._model: uagm.SkinModel | None = None
        self._born = self._seen = self._moved = time
        self.looked, self._change = -math.inf, math.inf
        self._velocity = 0j  # pixels a second
        self._centre: complex | None = None

    def follow(self, frame: Frame, time: float) -> None:
        """Find the blob by its colours. If they have changed much it has no shape until the network has looked."""
        stencil, elapsed = self.stencil, time - self._moved
        if stencil is None:
            return
        ahead = self._velocity * min(elapsed, 2 * TICK_S) / stencil.pitch
        left, top = stencil.left, stencil.top
        self._change = stencil.follow(
            frame, left + stencil.pitch * round(ahead.real), top + stencil.pitch * round(ahead.imag)
        )
        self.box = self.box[0] + stencil.left - left, self.box[1] + stencil.top - top, self.box[2], self.box[3]
        self._moved = time
        self.shape = stencil.shape if self._change <= MAX_CHANGE else None
        if self.shape:
            self._see(self.shape, time)

    def needs_look(self, time: float, followed: bool) -> bool:
        if self.stencil and not self.shape:
            return True
        if self.evidence < BELIEVED or not self.stencil:
            period = TICK_S
        elif followed:
            period = FOLLOWED_S
        else:
            period = STILL_S if self._change <= MAX_STILL_CHANGE else MOVING_S
        return time - self.looked >= period - SLACK_S

    def overlaps(self, box: Box) -> bool:
        return all(-box[axis + 2] < box[axis] - self.box[axis] < self.box[axis + 2] for axis in (0, 1))

    def touches(self, sighting: Sighting) -> bool:
        """Whether another blob's new outline has taken in a good part of this one, or is itself largely this one."""
        if not (self.stencil and self.overlaps(sighting.shape.box)):
            return False
        window = sighting.lens.window
        outline = window.mask.copy()
        window.stamp(self.stencil, 0)
        shared = sighting.shape.area - int(np.count_nonzero(window.mask)) * window.pitch**2
        window.mask[:] = outline
        return shared >= MIN_TOUCHING * min(self.area, sighting.shape.area)

    def weigh(self, confidence: float, time: float) -> None:
        """Count a look. One that comes hard on the last tells less that is new."""
        weight = min((time - self.looked + SLACK_S) / TICK_S, 1.0)
        step = min(max(confidence - NEUTRAL_LOGIT, -MAX_STEP), MAX_STEP)
        self.evidence, self.looked = min(self.evidence + weight * step, MAX_EVIDENCE), time

    def miss(self, time: float) -> None:
        self.weigh(-math.inf, time)
        self.shape = self.stencil = self._centre = None

    def take(self, frame: Frame, sighting: Sighting, time: float, zhang: Zhang, prior: Prior) -> None:
        """Adopt the outline that the network has just given, and adapt the Gaussian to the skin in it."""
        window = sighting.lens.window
        outline = window.mask.copy()
        self._model = _adapted(self._model, sighting.lens, outline) or _fitted(sighting.lens, outline, zhang, prior)
        window.mask[:] = outline
        stencil = self._model and Stencil(frame, window, sighting.shape.box, self._model.classifier)
        if not (stencil and stencil.shape):
            self.miss(time)
            return
        self.weigh(sighting.confidence, time)
        self.stencil, self.shape, self.box, self._moved = stencil, stencil.shape, sighting.shape.box, time
        self.area = sighting.shape.area
        self._see(stencil.shape, time)

    def expired(self, time: float) -> bool:
        if self.id:
            return time - self._seen > MAX_UNSEEN_S + SLACK_S
        return self.shape is None or self.evidence < -MAX_STEP / 2 or time - self._born > TRIAL_S + SLACK_S

    def listed_shape(self, frame: Frame) -> Shape | None:
        """None while it is doubtful, or mostly out of the frame, when its centroid would mislead."""
        shape = self.shape
        if shape and self.id and self.evidence > 0:
            inset = min(shape.x, shape.y, frame.width - 1 - shape.x, frame.height - 1 - shape.y)
            return shape if inset * inset >= MIN_INSET**2 * shape.area else None
        return None

    def _see(self, shape: Shape, time: float) -> None:
        centre = complex(shape.x, shape.y)
        if self._centre is not None and time > self._seen:
            self._velocity = (centre - self._centre) / (time - self._seen)
        self._centre = centre
        if self.evidence > 0:
            self._seen = time


def _adapted(model: uagm.SkinModel | None, lens: Lens, outline: Pixels) -> uagm.SkinModel | None:
    """Section 2.5, unless the model no longer fits, as after a step in the light."""
    if model is None:
        return None
    model.mark(lens.window)
    person = lens.window.mask & outline
    if np.count_nonzero(person) < MIN_MARKED * np.count_nonzero(outline):
        return None
    model.learn(lens.window, person)
    return model


def _fitted(lens: Lens, outline: Pixels, zhang: Zhang, prior: Prior) -> uagm.SkinModel | None:
    """Sections 2.1 to 2.4 on what Zhang's mask proposes within the outline."""
    window = lens.window
    hysteresis(lens.probabilities, zhang.choose(lens.probabilities), lens.blobs)
    proposed = window.mask & outline
    if np.count_nonzero(proposed) < MIN_PROPOSED * np.count_nonzero(outline):
        proposed = outline
    model = uagm.initial_model(window, proposed, prior, MAIN_COLOUR)
    for _ in range(uagm.FITTING_ROUNDS):
        if model:
            model.mark(window)
            model = model.refitted(window, window.mask & outline)
    return model
