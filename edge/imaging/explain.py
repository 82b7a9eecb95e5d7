"""Plots of how the two papers came to their answer for a picture."""

import math
from pathlib import Path

import numpy as np

from edge.frame import Frame, Pixels
from edge.imaging.plot import Axis, Plot, Point
from edge.kernels.chroma import Gaussian, rg_histogram
from edge.kernels.grid import Grid
from edge.kernels.sizes import RG_BINS, SPDH_BINS
from edge.skin.analysis import papers_behind
from edge.skin.clustering import main_colours
from edge.skin.context import reduced
from edge.skin.methods import Adaptive, Bergasa
from edge.skin.uagm import MIN_BRIGHTNESS

# Told apart with any colour vision (Okabe and Ito).
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#999999")
FIFTHS = 0, 0.2, 0.4, 0.6, 0.8, 1
PROBABILITY = Axis("probability / highest", 0, 1, FIFTHS)
HEIGHT = Axis("square root of height / highest", 0, 1.05, FIFTHS)
RED = Axis("r = R / (R + G + B)", 0.25, 0.75, (0.3, 0.4, 0.5, 0.6, 0.7))
GREEN = Axis("g = G / (R + G + B)", 0.1, 0.5, (0.1, 0.2, 0.3, 0.4, 0.5))


def explain(rgb: Pixels, method: str = "auto", models: str | Path = "") -> Pixels:
    """The SPDH with its valleys and thresholds, beside the rg clusters that Bergasa's model was fitted from."""
    frame, (adaptive, bergasa) = Frame.from_rgb(rgb), papers_behind(method, models)
    title = "Colours of the whole picture" if method == "bergasa" else "Colours that Zhang's mask proposes"
    plots = _distribution(Grid.of(frame), adaptive), _clusters(title, reduced(frame), bergasa)
    return np.hstack([np.asarray(plot.image()) for plot in plots])


def _distribution(grid: Grid, adaptive: Adaptive) -> Plot:
    plot = Plot("Skin probability distribution histogram", PROBABILITY, HEIGHT)
    probabilities, (peak, optimum, upper, fell_back) = adaptive.thresholds(grid)
    heights = np.sqrt(probabilities.heights / probabilities.heights.max()).tolist()
    stairs = (((x + side) / SPDH_BINS, height) for x, height in enumerate(heights) for side in (0, 1))
    plot.polygon([(0, 0), *stairs, (1, 0)], "#c8c8c8")
    valleys = [round(SPDH_BINS * share) for share in probabilities.candidates()[:, 0].tolist()]
    for x in valleys:
        plot.dot(((x + 0.5) / SPDH_BINS, heights[x] + 0.02), 4, PALETTE[0])
    plot.note(f"{len(valleys)} valleys; the highest probability is {peak / 255:.2f}", PALETTE[0])
    if optimum > peak:
        plot.note(f"no skin: nothing reaches the floor of {adaptive.zhang.table.floor / 255:.2f}")
        return plot
    source = "the fallback: no valley was accepted above the floor" if fell_back else "the first valley accepted"
    for level, colour, name in ((upper, PALETTE[2], "upper limit"), (optimum, PALETTE[1], f"threshold ({source})")):
        plot.line([(level / peak, HEIGHT.low), (level / peak, HEIGHT.high)], colour, 3)
        plot.note(f"{level / peak:.2f}: {name}", colour)
    return plot


def _clusters(title: str, grid: Grid, bergasa: Bergasa) -> Plot:
    plot = Plot(title, RED, GREEN)
    region, model = bergasa.fit(grid)
    histogram = rg_histogram(grid, region, MIN_BRIGHTNESS)
    clusters, labels = main_colours(histogram)
    for r, g in np.argwhere(histogram).tolist():
        radius = 1.5 + 7 * float(histogram[r, g] / histogram.max()) ** 0.4
        plot.dot(((r + 0.5) / RG_BINS, (g + 0.5) / RG_BINS), radius, PALETTE[labels[r, g] % len(PALETTE)])
    for cluster in clusters:
        plot.line(_ellipse(cluster.gaussian, 2), "gray", 1)
    plot.note(f"{len(clusters)} clusters, ringed at two standard deviations", "gray")
    if model:
        plot.line(_ellipse(model.gaussian, model.radius), "black")
        plot.note("the Gaussian fitted to the person", "black")
    else:
        plot.note("no cluster can be skin")
    return plot


def _ellipse(gaussian: Gaussian, radius: float) -> list[Point]:
    """The r and g of points at `radius` standard deviations."""
    r, g, rr, rg, gg = gaussian
    angles = np.linspace(0, math.tau, 49)
    across, up = radius * np.linalg.cholesky([[rr, rg], [rg, gg]]) @ [np.cos(angles), np.sin(angles)]
    return list(zip((r + across).tolist(), (g + up).tolist(), strict=True))
