"""A blob's own colour model: Bergasa's Gaussian, fitted and adapted within the network's outline."""

import numpy as np

from edge.frame import Pixels
from edge.skin import uagm
from edge.skin.prior import Prior
from edge.skin.zhang import Zhang, hysteresis
from edge.tracking.skin_finder import Workspace

MIN_MARKED = 0.6  # of the outline that the Gaussian must mark, or it is fitted afresh
MIN_PROPOSED = 0.5  # of the outline that Zhang's mask must cover to be fitted to; it misses much dim skin


def model_of(workspace: Workspace, last: uagm.SkinModel | None, zhang: Zhang, prior: Prior) -> uagm.SkinModel | None:
    """The model of the outline in the workspace's mask, which is kept. None if its colour cannot be skin."""
    outline = workspace.window.mask.copy()
    model = _adapted(last, workspace, outline) or _fitted(workspace, outline, zhang, prior)
    workspace.window.mask[:] = outline
    return model


def _adapted(model: uagm.SkinModel | None, workspace: Workspace, outline: Pixels) -> uagm.SkinModel | None:
    """Section 2.5, unless the model no longer fits, as after a step in the light."""
    if model is None:
        return None
    model.mark(workspace.window)
    person = workspace.window.mask & outline
    if np.count_nonzero(person) < MIN_MARKED * np.count_nonzero(outline):
        return None
    model.learn(workspace.window, person)
    return model


def _fitted(workspace: Workspace, outline: Pixels, zhang: Zhang, prior: Prior) -> uagm.SkinModel | None:
    """Sections 2.1 to 2.4 on what Zhang's mask proposes within the outline."""
    window = workspace.window
    hysteresis(workspace.probabilities, zhang.choose(workspace.probabilities), workspace.blobs)
    proposed = window.mask & outline
    if np.count_nonzero(proposed) < MIN_PROPOSED * np.count_nonzero(outline):
        proposed = outline

    def within_outline(model: uagm.SkinModel) -> Pixels:
        model.mark(window)
        return window.mask & outline

    model = uagm.initial_model(window, proposed, prior, uagm.MAIN_COLOUR, uagm.MAIN_CLASSES)
    return uagm.refined(model, window, within_outline)
