"""Bergasa's sections 2.1 to 2.4: the main colours of a picture, how many there are, and which is skin."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.kernels.chroma import Gaussian
from edge.kernels.clusters import Histogram, compete, partition, peaks
from edge.kernels.sizes import RG_BINS

K_MAX = 7
MIN_SHARE = 0.05  # of the largest cluster. A smaller one is a sprinkling, as along an edge.


class Cluster(NamedTuple):
    cells: int
    gaussian: Gaussian


class Clustering(NamedTuple):
    clusters: list[Cluster]
    labels: NDArray[np.uint8]  # the class of each filled bin of the histogram


def cluster(histogram: Histogram, classes: int) -> Clustering:
    """Eqs. 10 to 15: start at the peaks, learn competitively, and give each bin to its nearest centre."""
    return _learn(histogram, peaks(histogram, classes))


def main_colours(
    histogram: Histogram, quality: Callable[[list[Cluster]], float] | None = None, k_max: int = K_MAX
) -> Clustering:
    """The clustering of the best quality for K from 2 to `k_max`. It has no clusters if the histogram is empty."""
    start, rate = peaks(histogram, k_max), quality or trace_ratio
    if not len(start):
        return Clustering([], np.zeros((RG_BINS, RG_BINS), np.uint8))
    trials = (_learn(histogram, start[:k]) for k in range(min(2, len(start)), len(start) + 1))
    return max(trials, key=lambda trial: rate(trial.clusters))


def within_scatter(clusters: list[Cluster]) -> tuple[float, float, float]:
    """Eq. 17, as rr, rg and gg."""
    _, _, rr, rg, gg = (sum(field) / len(clusters) for field in zip(*(c.gaussian for c in clusters), strict=True))
    return rr, rg, gg


def between_scatter(clusters: list[Cluster]) -> tuple[float, float, float]:
    """Eq. 19, as rr, rg and gg, about the mean of eq. 16."""
    total = sum(cells for cells, _ in clusters)
    mean_r = sum(cells * gaussian.r for cells, gaussian in clusters) / total
    mean_g = sum(cells * gaussian.g for cells, gaussian in clusters) / total
    rr = rg = gg = 0.0
    for cells, gaussian in clusters:
        weight, r, g = cells / (len(clusters) * total), gaussian.r - mean_r, gaussian.g - mean_g
        rr, rg, gg = rr + weight * r * r, rg + weight * r * g, gg + weight * g * g
    return rr, rg, gg


def fisher_ratio(clusters: list[Cluster]) -> float:
    """Eq. 20 as printed: tr(S_W⁻¹ S_B)."""
    (w_rr, w_rg, w_gg), (b_rr, b_rg, b_gg) = within_scatter(clusters), between_scatter(clusters)
    return (w_gg * b_rr - 2 * w_rg * b_rg + w_rr * b_gg) / (w_rr * w_gg - w_rg * w_rg)


def trace_ratio(clusters: list[Cluster]) -> float:
    """Eq. 20 under the paper's own hypothesis 4, that S_W is round: tr(S_B) / tr(S_W). It finds K more often."""
    (w_rr, _, w_gg), (b_rr, _, b_gg) = within_scatter(clusters), between_scatter(clusters)
    return (b_rr + b_gg) / (w_rr + w_gg)


def skin_class(clusters: list[Cluster], prototype: tuple[float, float], min_share: float = MIN_SHARE) -> Cluster:
    """Eq. 21: the cluster nearest to the prototype of skin, of those with `min_share` of the largest's cells."""
    least = min_share * max(cells for cells, _ in clusters)
    return min(
        (cluster for cluster in clusters if cluster.cells >= least),
        key=lambda cluster: math.dist(cluster.gaussian[:2], prototype),
    )


def _learn(histogram: Histogram, start: NDArray[np.int32]) -> Clustering:
    labels, sums = partition(histogram, compete(histogram, start))
    filled = ((n, r, g, rr, rg, gg) for n, r, g, rr, rg, gg in sums.tolist() if n)
    return Clustering([Cluster(row[0], Gaussian.from_sums(*row, RG_BINS)) for row in filled], labels)
