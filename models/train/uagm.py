"""Learns the two things that Bergasa's paper leaves open: the prototype of skin (eq. 21) and K_Th (eq. 32)."""

import math
import statistics
from collections.abc import Iterable
from pathlib import Path

import msgspec
import numpy as np

from edge.frame import Frame
from edge.kernels.chroma import Gaussian, colour_of
from edge.kernels.grid import Grid
from edge.models import write_model
from edge.skin.prior import FILE, Prior
from edge.skin.uagm import MIN_BRIGHTNESS, RADII, bounded, threshold_scale
from models.train.labelling import SKIN
from models.train.photos import Photo


def train(photos: Iterable[Photo], out: Path) -> None:
    """Each photo with skin counts once. K_Th puts the median person's threshold in the middle of its range."""
    people = []
    for photo in photos:
        grid = Grid.of(Frame.from_rgb(photo.colours[0][..., :3]))
        if colour := colour_of(grid, np.asarray(photo.labels == SKIN, np.uint8), MIN_BRIGHTNESS):
            people.append(bounded(colour.gaussian))
    means = np.array([person[:2] for person in people])
    (rr, rg), (_, gg) = np.cov(means.T).tolist()
    r, g = means.mean(axis=0).tolist()
    k_th = math.exp(-(statistics.mean(RADII) ** 2) / 2) / statistics.median(map(threshold_scale, people))
    prior = Prior(Gaussian._make(round(value, 7) for value in (r, g, rr, rg, gg)), round(k_th))
    write_model(FILE, out, msgspec.json.encode(prior) + b"\n")
