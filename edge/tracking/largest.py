"""Follows the largest blob of skin colour with no face check: Bergasa's method alone."""

from edge.sample import Reason
from edge.skin import uagm
from edge.skin.prior import Prior
from edge.skin.zhang import Zhang
from edge.tracking.light import light_fault
from edge.tracking.view import View

LEAST_SHARE = 0.004  # of the frame, for a blob worth following


class LargestBlob:
    """Zhang's mask proposes where skin is, UAGM fits it, and the model then learns from the largest blob only."""

    def __init__(self, zhang: Zhang, prior: Prior) -> None:
        self._zhang, self._prior = zhang, prior
        self.model: uagm.SkinModel | None = None

    def update(self, view: View) -> Reason | None:
        """Label the view's blobs. Returns why the largest is not to be followed, or None."""
        if self.model and self._follow(view, self.model):
            return None
        grid = view.grid
        self._zhang.mask(grid)
        fault = light_fault(grid.rgb)
        self.model = None if fault else uagm.fit(grid, view.blobs, grid.mask, self._prior)
        if self.model and self._follow(view, self.model):
            return None
        self.model = None
        grid.mask.fill(0)
        view.label()
        return fault or "no skin"

    def _follow(self, view: View, model: uagm.SkinModel) -> bool:
        model.mark(view.grid)
        view.label()
        largest = view.blobs.largest(1, int(LEAST_SHARE * view.grid.mask.size) + 1)
        if largest:
            model.learn(view.grid, view.blobs.paint(largest[0]))
        return bool(largest)
