"""Counts skin and other colours into the Bayesian table, and finds its fixed threshold and its floor."""

import numpy as np
from numpy.typing import NDArray

from edge.frame import Pixels
from edge.kernels.probability import TABLE_SHAPE
from edge.skin.table import SkinTable
from models.train.labelling import OTHER, SKIN
from models.train.views import Views

SKIN_BELOW_FLOOR = 0.15
UNSEEN = 1e-7  # the share of all pixels that each colour is given as not skin, so that an unseen one is not skin


def train_table(views: Views, count: int) -> SkinTable:
    counts = np.zeros((3, *TABLE_SHAPE))
    for _ in range(count):
        rgb, labels = views.draw()
        np.add.at(counts.reshape(-1), np.ravel_multi_index((labels, *(rgb >> 2).transpose(2, 0, 1)), counts.shape), 1.0)
    levels = posterior_levels(counts[SKIN], counts[OTHER])
    skin, other = (np.bincount(levels.ravel(), counts[label].ravel(), 256) for label in (SKIN, OTHER))
    floor = max(int(np.searchsorted(np.cumsum(skin), SKIN_BELOW_FLOOR * skin.sum())), 1)
    return SkinTable(max(int(f1_by_threshold(skin, other).argmax()), floor), floor, levels.tobytes())


def posterior_levels(skin: NDArray[np.float64], other: NDArray[np.float64]) -> Pixels:
    """Eq. 1 in 255ths. With class priors from the histograms, it is the share of a colour's pixels that are skin."""
    unseen = UNSEEN * (skin.sum() + other.sum())
    skin, other = _smoothed(skin), _smoothed(other)
    return np.asarray(np.rint(255 * skin / (skin + other + unseen)), np.uint8)


def f1_by_threshold(skin: NDArray[np.number], other: NDArray[np.number]) -> NDArray[np.float64]:
    """F1 of eq. 2 at each threshold, from the counts of pixels at each level."""
    found, false = np.cumsum(skin[::-1])[::-1], np.cumsum(other[::-1])[::-1]
    return np.asarray(2 * found / np.maximum(found + false + found[0], 1))


def _smoothed(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """Mostly along the grey axis: a change of brightness says little, but near black one step of hue says much."""
    for axes, share in (((0, 1, 2), 0.3), ((0,), 0.08), ((1,), 0.08), ((2,), 0.08)):
        padded = np.pad(counts, 1, mode="edge")
        before, after = (np.roll(padded, shift, axes)[1:-1, 1:-1, 1:-1] for shift in (1, -1))
        counts = counts + share * (before + after - 2 * counts)
    return counts
