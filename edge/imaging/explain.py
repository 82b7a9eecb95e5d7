"""Plots of how the two papers came to their answer for a picture."""

import math
import threading
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from edge.frame import Frame, Pixels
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
_drawing = threading.Lock()  # Matplotlib is not thread-safe


def explain(rgb: Pixels, method: str = "auto", models: str | Path = "") -> Image.Image:
    """The SPDH with its valleys and thresholds, beside the rg clusters that Bergasa's model was fitted from."""
    frame, (adaptive, bergasa) = Frame.from_rgb(rgb), papers_behind(method, models)
    with _drawing:
        figure = Figure(figsize=(12, 5.6), dpi=100)
        left, right = figure.subplots(1, 2, gridspec_kw={"left": 0.06, "right": 0.98, "bottom": 0.27, "top": 0.93})
        _draw_distribution(left, Grid.of(frame), adaptive)
        _draw_clusters(right, reduced(frame), bergasa)
        right.set_title("Colours of the whole picture" if method == "bergasa" else "Colours that Zhang's mask proposes")
        for axes in (left, right):
            axes.legend(loc="upper left", bbox_to_anchor=(0, -0.13), frameon=False)
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _draw_distribution(axes: Axes, grid: Grid, adaptive: Adaptive) -> None:
    probabilities, (peak, optimum, upper, fell_back) = adaptive.thresholds(grid)
    heights = np.sqrt(probabilities.heights / probabilities.heights.max())
    axes.stairs(heights, np.linspace(0, 1, SPDH_BINS + 1), fill=True, color="#c8c8c8")
    valleys = np.rint(probabilities.candidates()[:, 0] * SPDH_BINS).astype(int)
    label = f"{len(valleys)} valleys; the highest probability is {peak / 255:.2f}"
    axes.plot((valleys + 0.5) / SPDH_BINS, heights[valleys] + 0.02, "v", color=PALETTE[0], label=label)
    if optimum > peak:
        axes.plot([], [], " ", label=f"no skin: nothing reaches the floor of {adaptive.zhang.table.floor / 255:.2f}")
    else:
        source = "the fallback: no valley was accepted above the floor" if fell_back else "the first valley accepted"
        for level, colour, name in ((upper, PALETTE[2], "upper limit"), (optimum, PALETTE[1], f"threshold ({source})")):
            axes.axvline(level / peak, color=colour, linewidth=2, label=f"{level / peak:.2f}: {name}")
    axes.set(title="Skin probability distribution histogram", xlim=(0, 1), ylim=(0, 1.05))
    axes.set(xlabel="probability / highest", ylabel="square root of height / highest")


def _draw_clusters(axes: Axes, grid: Grid, bergasa: Bergasa) -> None:
    region, model = bergasa.fit(grid)
    histogram = rg_histogram(grid, region, MIN_BRIGHTNESS)
    clusters, labels = main_colours(histogram)
    r, g = np.nonzero(histogram)
    areas = (2 + 10 * (histogram[r, g] / max(histogram.max(), 1)) ** 0.4) ** 2
    colours = [PALETTE[label % len(PALETTE)] for label in labels[r, g]]
    axes.scatter((r + 0.5) / RG_BINS, (g + 0.5) / RG_BINS, areas, colours)
    for cluster in clusters:
        axes.plot(*_ellipse(cluster.gaussian, 2), color="gray", linewidth=1)
    axes.plot([], [], color="gray", label=f"{len(clusters)} clusters, ringed at two standard deviations")
    if model:
        axes.plot(*_ellipse(model.gaussian, model.radius), color="black", label="the Gaussian fitted to the person")
    else:
        axes.plot([], [], " ", label="no cluster can be skin")
    axes.set(xlim=(0.25, 0.75), ylim=(0.1, 0.5))
    axes.set(xlabel="r = R / (R + G + B)", ylabel="g = G / (R + G + B)")


def _ellipse(gaussian: Gaussian, radius: float) -> tuple[list[float], list[float]]:
    """The r and g of points at `radius` standard deviations."""
    r, g, rr, rg, gg = gaussian
    angles = np.linspace(0, math.tau, 49)
    across, up = radius * np.linalg.cholesky([[rr, rg], [rg, gg]]) @ [np.cos(angles), np.sin(angles)]
    return (r + across).tolist(), (g + up).tolist()
