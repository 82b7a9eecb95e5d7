"""The user's skin: a colour model that is fitted to, and learns from, confirmed faces only."""

from edge.kernels.crops import FaceBox
from edge.skin import uagm
from edge.skin.prior import Prior
from edge.tracking.workspace import Workspace

MIN_SHARE = 0.2  # of the face that must be skin. A mask and glasses leave little.
LEARN_EVERY = 30  # frames, while the light is steady
SLIPPING = 0.93  # of the share that the model covered when it last learnt; below this it learns at once
FAILED = 0.6  # of that share; below this it is fitted afresh
MAIN_COLOUR = 0.5  # a face is mostly skin, so under a coloured lamp a small class nearer the prototype is not it
GREY = 0.012  # in rg: skin this near to grey may be a picture with no colour


class FaceSkin:
    def __init__(self, prior: Prior) -> None:
        self._prior = prior
        self.model: uagm.SkinModel | None = None
        self._share, self._wait = 0.0, 0

    def centroid(self, workspace: Workspace, face: FaceBox) -> complex | None:
        """Mark the frame's skin and adapt to it. Returns that of the face in widths from its centre, if it has skin."""
        share, offset = _clip(workspace, self.model, face)
        if share < MIN_SHARE or share < FAILED * self._share:
            model = self._fit(workspace, face)
            share, offset = _clip(workspace, model, face)
            if share < MIN_SHARE:
                return None
            self.model, self._share, self._wait = model, share, 0
        self._wait -= 1
        if self.model and (self._wait < 0 or share < SLIPPING * self._share):
            self.model.learn(workspace.grid, workspace.oval.clipped)
            self._share, self._wait = self._share + (share - self._share) / 2, LEARN_EVERY - 1
        return offset

    def mark(self, workspace: Workspace) -> None:
        """Mark the frame's skin, and learn nothing."""
        _mark(workspace, self.model)

    @property
    def grey(self) -> bool:
        gaussian = self.model and self.model.gaussian
        return bool(gaussian and abs(gaussian.r - 1 / 3) + abs(gaussian.g - 1 / 3) < GREY)

    def _fit(self, workspace: Workspace, face: FaceBox) -> uagm.SkinModel | None:
        """UAGM from the start, within the face: at first, and after a step in white balance or exposure."""
        grid, oval = workspace.grid, workspace.oval
        grid.mask.fill(1)
        oval.clip(face)
        model = uagm.initial_model(grid, oval.clipped, self._prior, MAIN_COLOUR)
        for _ in range(uagm.FITTING_ROUNDS):
            if model:
                _clip(workspace, model, face)
                model = model.refitted(grid, oval.clipped)
        return model


def _mark(workspace: Workspace, model: uagm.SkinModel | None) -> None:
    if model:
        model.mark(workspace.grid)
        workspace.blobs.despeckle()
    else:
        workspace.grid.mask.fill(0)


def _clip(workspace: Workspace, model: uagm.SkinModel | None, face: FaceBox) -> tuple[float, complex]:
    _mark(workspace, model)
    return workspace.oval.clip(face)
