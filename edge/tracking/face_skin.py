"""The user's skin: a colour model that is fitted to, and learns from, confirmed faces only."""

from edge.kernels.crops import Pose
from edge.skin import uagm
from edge.skin.prior import Prior
from edge.tracking.view import View

LEAST_SHARE = 0.2  # of the face that must be skin. A mask and glasses leave little.
LEARN_EVERY = 30  # frames, while the light is steady
SLIPPING, FAILED = 0.93, 0.6  # of the share that the model covered when it last learnt
MAIN_COLOUR = 0.5  # a face is mostly skin, so under a coloured lamp a small class nearer the prototype is not it
GREY = 0.012  # in rg: skin this near to grey may be a picture with no colour


class FaceSkin:
    def __init__(self, prior: Prior) -> None:
        self._prior = prior
        self.model: uagm.SkinModel | None = None
        self._share, self._wait = 0.0, 0

    def centroid(self, view: View, face: Pose) -> complex | None:
        """Mark the frame's skin and adapt to it. Returns that of the face in widths from its centre, if it has skin."""
        share, offset = _clip(view, self.model, face)
        if share < LEAST_SHARE or share < FAILED * self._share:
            model = self._fit(view, face)
            share, offset = _clip(view, model, face)
            if share < LEAST_SHARE:
                return None
            self.model, self._share, self._wait = model, share, 0
        self._wait -= 1
        if self.model and (self._wait < 0 or share < SLIPPING * self._share):
            self.model.learn(view.grid, view.oval.clipped)
            self._share, self._wait = self._share + (share - self._share) / 2, LEARN_EVERY - 1
        return offset

    def mark(self, view: View) -> None:
        """Mark the frame's skin, and learn nothing."""
        _mark(view, self.model)

    @property
    def grey(self) -> bool:
        gaussian = self.model and self.model.gaussian
        return bool(gaussian and abs(gaussian.r - 1 / 3) + abs(gaussian.g - 1 / 3) < GREY)

    def _fit(self, view: View, face: Pose) -> uagm.SkinModel | None:
        """UAGM from the start, within the face: at first, and after a step in white balance or exposure."""
        grid, oval = view.grid, view.oval
        grid.mask.fill(1)
        oval.clip(face)
        model = uagm.initial_model(grid, oval.clipped, self._prior, MAIN_COLOUR)
        for _ in range(uagm.FITTING_ROUNDS):
            if model:
                _clip(view, model, face)
                model = model.refitted(grid, oval.clipped)
        return model


def _mark(view: View, model: uagm.SkinModel | None) -> None:
    if model:
        model.mark(view.grid)
        view.blobs.despeckle()
    else:
        view.grid.mask.fill(0)


def _clip(view: View, model: uagm.SkinModel | None, face: Pose) -> tuple[float, complex]:
    _mark(view, model)
    return view.oval.clip(face)
