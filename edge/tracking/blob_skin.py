"""A blob's own colour model: Bergasa's Gaussian, fitted and adapted within the network's outline."""

import numpy as np

from edge.frame import Pixels
from edge.skin import uagm
from edge.skin.prior import Prior
from edge.skin.zhang import Zhang, hysteresis
from edge.tracking.skin_finder import Lens

MIN_MARKED = 0.6  # of the outline that the Gaussian must mark, or it is fitted afresh
MIN_PROPOSED = 0.5  # of the outline that Zhang's mask must cover to be fitted to; it misses much dim skin


def model_of(lens: Lens, last: uagm.SkinModel | None, zhang: Zhang, prior: Prior) -> uagm.SkinModel | None:
    """The model of the outline in the lens's mask, which is kept. None if its colour cannot be skin."""
    outline = lens.window.mask.copy()
    model = _adapted(last, lens, outline) or _fitted(lens, outline, zhang, prior)
    lens.window.mask[:] = outline
    return model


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
    model = uagm.initial_model(window, proposed, prior, uagm.MAIN_COLOUR, uagm.MAIN_CLASSES)
    for _ in range(uagm.FITTING_ROUNDS):
        if model:
            model.mark(window)
            model = model.refitted(window, window.mask & outline)
    return model
