"""Skin masks of still pictures."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.frame import Frame, Pixels
from edge.kernels.blobs import Blobs
from edge.kernels.grid import Grid
from edge.kernels.probability import ProbabilityMap
from edge.skin.context import Context, reduced
from edge.skin.prior import Prior, load_prior
from edge.skin.table import SkinTable
from edge.skin.uagm import SkinModel, fit
from edge.skin.zhang import Zhang, hysteresis

Mask = NDArray[np.bool_]
Method = Callable[[Frame], Mask]

GREY_TOLERANCE = 2  # levels between channels that compression can leave in a grey picture


def segment(image: Pixels | Frame, method: str = "auto", *, models: str | Path = "") -> Mask:
    """An H×W array that is True for skin. Threads may call this at once.

        mask = edge.segment(edge.read_picture("photo.jpg"))

    Parameters:
        image: an H×W×3 uint8 array in R, G, B order, or a `Frame`.
        method: "auto", "fixed", "zhang" or "uagm".
        models: a folder of retrained models, read on first use. Empty for the built-in ones.
    """
    find = load_method(method, models)
    if isinstance(image, np.ndarray) and image.ndim == 2:
        raise InputError("the picture is grey: it has no colour to find skin by")
    frame = image if isinstance(image, Frame) else Frame.from_rgb(image)
    if frame.matrix != "rgb":
        frame = Frame.from_rgb(Grid.of(frame).rgb.transpose(1, 2, 0))
    sparse = [plane[:: frame.height // 16 + 1, :: frame.width // 16 + 1] for plane in frame.planes]
    if _is_grey(*sparse) and _is_grey(*frame.planes):
        if np.ptp(frame.planes[1]) > GREY_TOLERANCE:  # a blank picture does show that there is no skin
            raise InputError("the picture is grey: it has no colour to find skin by")
        return np.zeros((frame.height, frame.width), np.bool_)
    return find(frame)


@cache
def load_method(name: str, models: str | Path = "") -> Method:
    """Read and check the files that a method needs."""
    if name not in METHODS:
        raise InputError(f"the method must be one of {', '.join(METHODS)}, not {name!r}")
    return METHODS[name](models)


def fit_person(grid: Grid, zhang: Zhang, prior: Prior) -> tuple[Pixels, SkinModel | None]:
    """The two papers joined: Zhang's mask, and the Gaussian that UAGM fits to it."""
    proposed = _zhang_mask(grid, zhang).copy()
    return proposed, fit(grid, Blobs(grid), proposed, prior)


def _fixed(models: str | Path) -> Method:
    table = SkinTable.load(models)
    return lambda frame: ProbabilityMap(Grid.of(frame), table.levels).look_up() >= table.fixed


def _zhang(models: str | Path) -> Method:
    zhang = Zhang(models)
    return lambda frame: _zhang_mask(Grid.of(frame), zhang).view(np.bool_)


def _uagm(models: str | Path) -> Method:
    zhang, prior = Zhang(models), load_prior(models)

    def find(frame: Frame) -> Mask:
        grid = Grid.of(frame)
        if model := fit_person(reduced(frame), zhang, prior)[1]:
            model.mark(grid)
        return grid.mask.view(np.bool_)

    return find


def _zhang_mask(grid: Grid, zhang: Zhang) -> Pixels:
    probabilities = ProbabilityMap(grid, zhang.table.levels)
    probabilities.look_up()
    hysteresis(probabilities, zhang.choose(probabilities), Blobs(grid))
    return grid.mask


def _is_grey(red: Pixels, green: Pixels, blue: Pixels) -> bool:
    return all((np.maximum(green, other) - np.minimum(green, other)).max() <= GREY_TOLERANCE for other in (red, blue))


METHODS: dict[str, Callable[[str | Path], Method]] = {
    "auto": lambda models: Context(models).mask,
    "fixed": _fixed,
    "zhang": _zhang,
    "uagm": _uagm,
}
