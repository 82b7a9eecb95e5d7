"""The methods of `segment`. Each gives a picture's mask, or the probability map that it thresholds."""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.frame import Frame, Pixels
from edge.kernels.blobs import Blobs
from edge.kernels.grid import Grid
from edge.kernels.probability import ProbabilityMap
from edge.skin.context import Context, reduced
from edge.skin.prior import distance_squared, load_prior
from edge.skin.table import SkinTable
from edge.skin.uagm import SkinModel, fit, initial_model
from edge.skin.zhang import Thresholds, Zhang, hysteresis

Mask = NDArray[np.bool_]
Probabilities = NDArray[np.float32]

STRIP_PIXELS = 1 << 16  # worked on at a time, so that a large photo needs no large temporary arrays


class Method(Protocol):
    """Frames are RGB. Threads may share a method."""

    def mask(self, frame: Frame) -> Mask: ...

    def probability(self, frame: Frame) -> tuple[Probabilities, float | None]:
        """Each pixel's, and the threshold that the method would put on them, if it has one for this picture."""


class Auto:
    def __init__(self, models: str | Path) -> None:
        self._context = Context(models)

    def mask(self, frame: Frame) -> Mask:
        return self._context.mask(frame)

    def probability(self, frame: Frame) -> tuple[Probabilities, float | None]:
        scores = np.empty((frame.height, frame.width), np.float32)
        self._context.mask(frame, scores)
        scores /= 2  # the logistic function, in place and with no overflow
        np.tanh(scores, out=scores)
        scores += 1
        scores /= 2
        return scores, 0.5


class Fixed:
    def __init__(self, models: str | Path) -> None:
        self._table = SkinTable.load(models)

    def mask(self, frame: Frame) -> Mask:
        return self._levels(frame) >= self._table.fixed

    def probability(self, frame: Frame) -> tuple[Probabilities, float | None]:
        return np.divide(self._levels(frame), 255, dtype=np.float32), as_probability(self._table.fixed)

    def _levels(self, frame: Frame) -> Pixels:
        return ProbabilityMap(Grid.of(frame), self._table.levels).look_up()


class Adaptive:
    """Zhang's method."""

    def __init__(self, models: str | Path) -> None:
        self.zhang = Zhang(models)

    def mask(self, frame: Frame) -> Mask:
        return self.propose(Grid.of(frame)).view(np.bool_)

    def probability(self, frame: Frame) -> tuple[Probabilities, float | None]:
        probabilities, thresholds = self.thresholds(Grid.of(frame))
        return np.divide(probabilities.levels, 255, dtype=np.float32), as_probability(thresholds.optimum)

    def thresholds(self, grid: Grid) -> tuple[ProbabilityMap, Thresholds]:
        probabilities = ProbabilityMap(grid, self.zhang.table.levels)
        probabilities.look_up()
        return probabilities, self.zhang.choose(probabilities)

    def propose(self, grid: Grid) -> Pixels:
        hysteresis(*self.thresholds(grid), Blobs(grid))
        return grid.mask


class Bergasa:
    """Bergasa's method alone: the skin class among the main colours of the whole picture."""

    def __init__(self, models: str | Path) -> None:
        self._prior = load_prior(models)

    def fit(self, grid: Grid) -> tuple[Pixels, SkinModel | None]:
        """The cells whose colours were clustered, and the model of the skin among them."""
        region = np.ones_like(grid.mask)
        return region, initial_model(grid, region, self._prior)

    def mask(self, frame: Frame) -> Mask:
        grid = Grid.of(frame)
        if model := self.fit(reduced(frame))[1]:
            model.mark(grid)
        return grid.mask.view(np.bool_)

    def probability(self, frame: Frame) -> tuple[Probabilities, float | None]:
        """Eq. 22 as a share of its value at the mean, and 0 where a pixel is too dark to be this skin."""
        found, model = np.zeros((frame.height, frame.width), np.float32), self.fit(reduced(frame))[1]
        if model is None:
            return found, None
        rows = 1 + STRIP_PIXELS // frame.width
        for top in range(0, frame.height, rows):
            red, green, blue = (plane[top : top + rows].astype(np.float32) for plane in frame.planes)
            total = np.maximum(red + green + blue, 1)
            density = np.exp(distance_squared(model.gaussian, red / total, green / total) / -2)
            found[top : top + rows] = np.where(total >= model.min_brightness, density, 0)
        return found, math.exp(model.radius**2 / -2)


class Joined(Bergasa):
    """The two papers joined: Bergasa's model of the largest blob that Zhang's mask proposes."""

    def __init__(self, models: str | Path) -> None:
        super().__init__(models)
        self._adaptive = Adaptive(models)

    def fit(self, grid: Grid) -> tuple[Pixels, SkinModel | None]:
        proposed = self._adaptive.propose(grid).copy()
        return proposed, fit(grid, Blobs(grid), proposed, self._prior)


METHODS: dict[str, Callable[[str | Path], Method]] = {
    "auto": Auto,
    "fixed": Fixed,
    "zhang": Adaptive,
    "bergasa": Bergasa,
    "uagm": Joined,
}


@cache
def load_method(name: str, models: str | Path = "") -> Method:
    """Read and check the files that a method needs."""
    if name not in METHODS:
        raise InputError(f"the method must be one of {', '.join(METHODS)}, not {name!r}")
    return METHODS[name](models)


def as_probability(level: int) -> float:
    """A level as the very number that stands for it on a probability map."""
    return float(np.float32(level) / np.float32(255))
