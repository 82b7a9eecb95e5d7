"""Bergasa's unsupervised and adaptive Gaussian model (UAGM) of one person's skin, sections 2.4 and 2.5."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np

from edge.frame import Pixels
from edge.kernels.adaptation import predict
from edge.kernels.blobs import Blobs
from edge.kernels.chroma import Classifier, ColourStats, Gaussian, colour_of, rg_histogram
from edge.kernels.grid import Grid
from edge.skin.clustering import K_MAX, MIN_SHARE, main_colours, skin_class
from edge.skin.prior import Prior

Z = 3  # past models that are mixed
MIN_BRIGHTNESS = 18  # R+G+B below which rg is only noise. Any higher and dark skin in dim light is lost.
SHADOW = 0.25  # a cell darker than this share of the person's skin is hair, pupil or nostril
RADII = 2.5, 3.5  # standard deviations between which eq. 32 may move the threshold
MIN_SIGMA = 0.004  # in rg, along either axis of the ellipse, so that refitting cannot collapse it
MAX_SIGMA = 0.04  # in rg, so that refitting cannot take in the room
MAX_SKIN_DISTANCE = 3.5  # standard deviations of `Prior.distance_from_skin`; further is not skin
# A face or a blob's outline is mostly skin: it has few classes, and a small one nearer the prototype is not the skin.
MAIN_CLASSES = 4
MAIN_COLOUR = 0.5  # of the largest class
FITTING_ROUNDS = 3  # each takes in the shades of a person that adjoin the last


class SkinModel:
    """One person's skin in the present light.

    model = fit(grid, blobs, proposed_mask, prior)
    model.mark(grid)                         # for each frame: grid.mask is now the skin
    model.learn(grid, mask_of_the_person)
    """

    def __init__(self, gaussian: Gaussian, light: float, prior: Prior) -> None:
        self._prior = prior
        self._past = deque([bounded(gaussian)], Z)
        self._use(self._past[0], light)

    def mark(self, grid: Grid) -> None:
        """Eq. 22 against the threshold, into the grid's mask."""
        self.classifier.mark(grid)

    def learn(self, grid: Grid, person: Pixels) -> None:
        """Adapt to the marked cells that are set in `person` (eqs. 23 to 31), unless they cannot be skin."""
        if seen := self._observe(grid, person):
            predicted = predict(self._past, seen.gaussian)
            self._past.append(seen.gaussian)
            self._use(predicted, seen.light)

    def refitted(self, grid: Grid, person: Pixels) -> "SkinModel | None":
        """A new model, with no memory, of the marked cells that are set in `person`; None if they cannot be skin."""
        seen = self._observe(grid, person)
        return SkinModel(seen.gaussian, seen.light, self._prior) if seen else None

    def _observe(self, grid: Grid, person: Pixels) -> ColourStats | None:
        seen = colour_of(grid, person, MIN_BRIGHTNESS)
        if seen is None or self._prior.distance_from_skin(seen.gaussian) > MAX_SKIN_DISTANCE:
            return None
        return ColourStats(seen.cells, bounded(untruncated(seen.gaussian, self.radius)), seen.light)

    def _use(self, gaussian: Gaussian, light: float) -> None:
        self.gaussian, self.light, self.radius = gaussian, light, threshold_radius(gaussian, self._prior.k_th)
        self.min_brightness = max(MIN_BRIGHTNESS, int(SHADOW * light))
        self.classifier = Classifier(gaussian, self.radius, self.min_brightness)


def initial_model(
    grid: Grid, region: Pixels, prior: Prior, min_share: float = MIN_SHARE, k_max: int = K_MAX
) -> SkinModel | None:
    """Sections 2.1 to 2.4: the Gaussian of the region's main colour nearest to the prototype, if it can be skin."""
    clusters = main_colours(rg_histogram(grid, region, MIN_BRIGHTNESS), k_max=k_max).clusters
    if not clusters:
        return None
    gaussian = skin_class(clusters, prior.prototype, min_share).gaussian
    return SkinModel(gaussian, 0, prior) if prior.distance_from_skin(gaussian) <= MAX_SKIN_DISTANCE else None


def fit(grid: Grid, blobs: Blobs, region: Pixels, prior: Prior) -> SkinModel | None:
    """A model of the largest connected blob of the region's skin class. It overwrites the grid's mask."""
    region = region.copy()
    return refined(initial_model(grid, region, prior), grid, lambda model: connected_skin(grid, blobs, model, region))


def refined(model: SkinModel | None, grid: Grid, person_of: Callable[[SkinModel], Pixels | None]) -> SkinModel | None:
    """A class is often one shade of a person, so refit it in rounds. `person_of` marks the grid and picks the cells."""
    for _ in range(FITTING_ROUNDS):
        if model:
            person = person_of(model)
            model = None if person is None else model.refitted(grid, person)
    return model


def connected_skin(grid: Grid, blobs: Blobs, model: SkinModel, region: Pixels) -> Pixels | None:
    """The largest connected blob of the model's skin within a region. It overwrites the grid's mask.

    Without the region, a wall that touches the person would draw the model a little further onto itself each time.
    """
    model.mark(grid)
    np.bitwise_and(grid.mask, region, out=grid.mask)
    blobs.despeckle()
    blobs.label()
    largest = blobs.largest(1)
    return blobs.paint(largest[0]) if largest else None


def threshold_radius(gaussian: Gaussian, k_th: float) -> float:
    """Eq. 32: the Mahalanobis distance at which the density of eq. 22 falls to K_Th · tr(C)."""
    return min(math.sqrt(max(-2 * math.log(k_th * threshold_scale(gaussian)), RADII[0] ** 2)), RADII[1])


def threshold_scale(gaussian: Gaussian) -> float:
    """tr(C) as a share of the density at the mean."""
    _, _, rr, rg, gg = gaussian
    return (rr + gg) * math.tau * math.sqrt(rr * gg - rg * rg)


def untruncated(gaussian: Gaussian, radius: float) -> Gaussian:
    """The Gaussian whose part within `radius` has these moments. Without this, each refit would shrink the model."""
    r, g, rr, rg, gg = gaussian
    half = radius * radius / 2
    kept = 1 - half / math.expm1(half)
    return Gaussian(r, g, rr / kept, rg / kept, gg / kept)


def bounded(gaussian: Gaussian) -> Gaussian:
    """The same, with both eigenvalues of the covariance held between MIN_SIGMA² and MAX_SIGMA².

    Rounding can leave the mean of colours with no blue just outside the rg triangle, so it is drawn back in.
    """
    r, g, rr, rg, gg = gaussian
    excess = max((r + g) / 0.999, 1.0)
    middle, half_gap = (rr + gg) / 2, math.sqrt((rr - gg) ** 2 / 4 + rg * rg)
    short, long = (min(max(value, MIN_SIGMA**2), MAX_SIGMA**2) for value in (middle - half_gap, middle + half_gap))
    squeeze = (long - short) / (2 * half_gap) if half_gap else 0.0
    centre, lean = (long + short) / 2, (rr - middle) * squeeze
    return Gaussian(r / excess, g / excess, centre + lean, rg * squeeze, centre - lean)
