"""The user's skin: Bergasa's model, fitted to and learning from verified faces only."""

import math

from edge.frame import Pixels
from edge.kernels.crops import FaceBox
from edge.kernels.oval import Oval
from edge.skin import uagm
from edge.skin.prior import Prior
from edge.tracking.glance import Glance

MIN_SHARE = 0.2  # of the face that must be skin. A mask and glasses leave little.
LEARN_EVERY_S = 0.9  # at the soonest
FAILED = 0.6  # of the share that the model covered when it last learnt; below this it is fitted afresh
REFIT_EVERY_S = 2.0  # while the light gives the face no skin colour
GREY = 0.012  # in rg: a model this near to grey is of a picture with no colour


class FaceSkin:
    """`model` is None while the face shows no skin colour. The glance must be of the frame that the face is in."""

    def __init__(self, glance: Glance, prior: Prior) -> None:
        self._grid, self._prior, self._blobs, self._oval = glance.grid, prior, glance.blobs, Oval(glance.grid)
        self.model: uagm.SkinModel | None = None
        self._share, self._due = 0.0, -math.inf

    def fit(self, time: float, face: FaceBox) -> complex:
        """UAGM from the start, within the face. Returns its skin's centroid in widths from the centre, or 0."""
        grid, oval = self._grid, self._oval
        grid.mask.fill(1)
        oval.clip(face)

        def within_face(model: uagm.SkinModel) -> Pixels:
            self._clip(model, face)
            return oval.clipped

        model = uagm.initial_model(grid, oval.clipped, self._prior, uagm.MAIN_COLOUR, uagm.MAIN_CLASSES)
        model = uagm.refined(model, grid, within_face)
        self._share, offset = self._clip(model, face) if model and not _is_grey(model) else (0.0, 0j)
        self.model = model if self._share >= MIN_SHARE else None
        self._due = time + (LEARN_EVERY_S if self.model else REFIT_EVERY_S)
        return offset if self.model else 0j

    def adapt(self, time: float, face: FaceBox) -> None:
        """If it is time to, learn, or start again after a step in white balance or exposure."""
        if time < self._due:
            return
        if self.model:
            share, _ = self._clip(self.model, face)
            if share >= max(MIN_SHARE, FAILED * self._share):
                self.model.learn(self._grid, self._oval.clipped)
                self._share, self._due = (self._share + share) / 2, time + LEARN_EVERY_S
                return
        self.fit(time, face)

    def _clip(self, model: uagm.SkinModel, face: FaceBox) -> tuple[float, complex]:
        model.mark(self._grid)
        self._blobs.despeckle()
        return self._oval.clip(face)


def _is_grey(model: uagm.SkinModel) -> bool:
    return abs(model.gaussian.r - 1 / 3) + abs(model.gaussian.g - 1 / 3) < GREY
