"""Pictures for people: a mask over its photo, and how the two papers came to their answer."""

import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

from edge.frame import Frame, Pixels
from edge.kernels.chroma import BINS as RG_BINS
from edge.kernels.chroma import Gaussian, rg_histogram
from edge.kernels.grid import Grid
from edge.kernels.probability import BINS, ProbabilityMap
from edge.skin.clustering import main_colours
from edge.skin.context import reduced
from edge.skin.prior import load_prior
from edge.skin.segment import Mask, fit_person
from edge.skin.uagm import DARKEST
from edge.skin.zhang import Zhang

LONGEST_SIDE = 1920
OUTLINE = (0, 220, 255)
# Told apart with any colour vision (Okabe and Ito).
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#999999")
Box = tuple[int, int, int, int]
Span = tuple[float, float]


def overlay(rgb: Pixels, mask: Mask) -> Image.Image:
    """Skin keeps its colour, with a line round it, and the rest is dimmed, so that every tone can be judged."""
    photo = Image.fromarray(rgb)
    photo.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    skin = Image.fromarray(mask).resize(photo.size).convert("L")
    picture = Image.composite(photo, photo.convert("L").point(lambda level: level // 2).convert("RGB"), skin)
    picture.paste(OUTLINE, mask=ImageChops.difference(skin.filter(ImageFilter.MaxFilter(3)), skin))
    return picture


def explain(rgb: Pixels, models: str | Path = "") -> Image.Image:
    """The SPDH with its valleys and thresholds, beside the rg clusters of what Zhang's mask proposes."""
    picture, frame, zhang = Image.new("RGB", (1200, 560), "white"), Frame.from_rgb(rgb), Zhang(models)
    _draw_distribution(_Plot(picture, (70, 50, 640, 420), (0, 1), (0, 1)), Grid.of(frame), zhang)
    _draw_clusters(_Plot(picture, (740, 50, 1170, 420), (0.25, 0.75), (0.1, 0.5)), reduced(frame), zhang, models)
    return picture


class _Plot:
    """A pair of axes, with a key that grows beneath them."""

    def __init__(self, picture: Image.Image, box: Box, across: Span, up: Span) -> None:
        self.pen, self._font = ImageDraw.Draw(picture), ImageFont.load_default(14)
        self._box, self._across, self._up, self._keys = box, across, up, 0

    def at(self, x: float, y: float) -> tuple[float, float]:
        """The pixel of a point, held within the axes."""
        left, top, right, bottom = self._box
        return float(np.interp(x, self._across, (left, right))), float(np.interp(y, self._up, (bottom, top)))

    def label(self, title: str, x_name: str, y_name: str) -> None:
        left, top, right, bottom = self._box
        self.pen.rectangle(self._box, outline="black")
        self.pen.text((left, top - 24), title, "black", self._font, "ld")
        self.pen.text((left, top - 4), y_name, "gray", self._font, "ld")
        self.pen.text(((left + right) / 2, bottom + 24), x_name, "gray", self._font, "ma")
        for x, y in zip(np.linspace(*self._across, 6), np.linspace(*self._up, 6), strict=True):
            self.pen.text((self.at(x, y)[0], bottom + 5), f"{x:.2f}", "black", self._font, "ma")
            self.pen.text((left - 6, self.at(x, y)[1]), f"{y:.2f}", "black", self._font, "rm")

    def key(self, colour: str, text: str) -> None:
        self.pen.text((self._box[0], self._box[3] + 50 + 20 * self._keys), text, colour, self._font)
        self._keys += 1

    def ellipse(self, gaussian: Gaussian, radius: float, colour: str, width: int) -> None:
        r, g, rr, rg, gg = gaussian
        turns = np.linspace(0, math.tau, 49)
        points = radius * np.linalg.cholesky([[rr, rg], [rg, gg]]) @ [np.cos(turns), np.sin(turns)]
        self.pen.line([self.at(r + x, g + y) for x, y in points.T], colour, width)


def _draw_distribution(plot: _Plot, grid: Grid, zhang: Zhang) -> None:
    probabilities = ProbabilityMap(grid, zhang.table.levels)
    probabilities.look_up()
    peak, optimum, upper, fell_back = zhang.choose(probabilities)
    heights = np.sqrt(probabilities.heights / probabilities.heights.max())
    for index, height in enumerate(heights):
        plot.pen.rectangle([plot.at(index / BINS, height), plot.at((index + 1) / BINS, 0)], "#c8c8c8")
    valleys = probabilities.candidates()[:, 0]
    for valley in valleys:
        x, y = plot.at(valley + 0.5 / BINS, heights[round(valley * BINS)])
        plot.pen.regular_polygon((x, y - 8, 7), 3, 180, PALETTE[0])
    plot.key(PALETTE[0], f"{len(valleys)} valleys; the highest probability is {peak / 255:.2f}")
    if optimum > peak:
        plot.key(PALETTE[1], f"no skin: nothing reaches the floor of {zhang.table.floor / 255:.2f}")
    else:
        source = "the fallback: no valley was accepted above the floor" if fell_back else "the first valley accepted"
        for level, colour, name in ((upper, PALETTE[2], "upper limit"), (optimum, PALETTE[1], f"threshold ({source})")):
            plot.pen.line([plot.at(level / peak, 0), plot.at(level / peak, 1)], colour, 2)
            plot.key(colour, f"{level / peak:.2f}: {name}")
    plot.label("Skin probability distribution histogram", "probability / highest", "square root of height / highest")


def _draw_clusters(plot: _Plot, grid: Grid, zhang: Zhang, models: str | Path) -> None:
    proposed, model = fit_person(grid, zhang, load_prior(models))
    histogram = rg_histogram(grid, proposed, DARKEST)
    clusters, labels = main_colours(histogram)
    for r, g in np.argwhere(histogram):
        x, y = plot.at((r + 0.5) / RG_BINS, (g + 0.5) / RG_BINS)
        radius = 1.5 + 7 * (histogram[r, g] / histogram.max()) ** 0.4
        plot.pen.ellipse((x - radius, y - radius, x + radius, y + radius), PALETTE[labels[r, g] % len(PALETTE)])
    for cluster in clusters:
        plot.ellipse(cluster.gaussian, 2, "gray", 1)
    plot.key("gray", f"{len(clusters)} clusters, ringed at two standard deviations")
    if model:
        plot.ellipse(model.gaussian, model.radius, "black", 2)
    plot.key("black", "the Gaussian fitted to the person" if model else "no cluster can be skin")
    plot.label("Colours that Zhang's mask proposes", "r = R / (R + G + B)", "g = G / (R + G + B)")
