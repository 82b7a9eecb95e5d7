"""A grid in the rg plane: its histogram, its moments, and the cells inside an ellipse."""

import math
import struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.frame import Pixels
from edge.kernels.grid import Grid
from edge.kernels.library import address, kernel
from edge.kernels.sizes import RG_BINS, RG_BITS

RG_ONE = 1 << RG_BITS

_rg_histogram = kernel("chroma", "rg_histogram", 5)
_rg_moments = kernel("chroma", "rg_moments", 5)
_classify = kernel("chroma", "classify", 4)
_TEST = struct.Struct("8h")


class Gaussian(NamedTuple):
    """A mean and a covariance in the rg plane, where r and g run from 0 to 1."""

    r: float
    g: float
    rr: float
    rg: float
    gg: float

    @classmethod
    def from_sums(cls, count: int, r: int, g: int, rr: int, rg: int, gg: int, one: int) -> "Gaussian":
        """From sums over points that were rounded down to multiples of 1/`one`."""
        scale, rounding = (count * one) ** 2, 1 / (12 * one * one)
        return cls(
            (r / count + 0.5) / one,
            (g / count + 0.5) / one,
            (count * rr - r * r) / scale + rounding,
            (count * rg - r * g) / scale,
            (count * gg - g * g) / scale + rounding,
        )


class ColourStats(NamedTuple):
    """What some cells look like."""

    cells: int
    gaussian: Gaussian
    light: float  # the mean of R+G+B


def rg_histogram(grid: Grid, mask: Pixels, min_brightness: int) -> NDArray[np.int32]:
    """Counts (r bin, g bin) of the cells set in `mask` whose R+G+B is at least `min_brightness`."""
    histogram = np.empty((RG_BINS, RG_BINS), np.int32)
    _rg_histogram(*_masked(grid, mask, min_brightness), address(histogram, np.int32, (RG_BINS, RG_BINS)))
    return histogram


def colour_of(grid: Grid, mask: Pixels, min_brightness: int) -> ColourStats | None:
    """Of the cells set in `mask` whose R+G+B is at least `min_brightness`; None if there is none."""
    sums = np.empty(7, np.int64)
    _rg_moments(*_masked(grid, mask, min_brightness), address(sums, np.int64, (7,)))
    count, r, g, rr, rg, gg, light = sums.tolist()
    return ColourStats(count, Gaussian.from_sums(count, r, g, rr, rg, gg, RG_ONE), light / count) if count else None


class Classifier:
    """Marks the cells within `radius` standard deviations of a Gaussian whose R+G+B is at least `min_brightness`."""

    __slots__ = ("test",)

    def __init__(self, gaussian: Gaussian, radius: float, min_brightness: int) -> None:
        r, g, rr, rg, gg = gaussian
        if not (r > 0 and g > 0 and r + g < 1 and rr > 0 and rr * gg > rg * rg and radius > 0):
            raise InputError(f"not an ellipse in the rg plane: {gaussian} at radius {radius}")
        # u and v are the offset from the mean, whitened by Cholesky's factor and multiplied by R+G+B.
        slope = rg / rr
        u, v = 1 / (radius * math.sqrt(rr)), 1 / (radius * math.sqrt(gg - slope * rg))
        u_blue, v_blue = -u * r, v * (slope * r - g)
        weights = (u_blue + u, u_blue, u_blue, v_blue - v * slope, v_blue + v, v_blue, 4.0)
        scale = 32700 / max(map(abs, weights))
        self.test = _TEST.pack(*[round(weight * scale) for weight in weights], _brightness(min_brightness))

    def mark(self, grid: Grid) -> None:
        """Overwrite the grid's mask."""
        _classify(grid.rgb_address, grid.rows * grid.columns, self.test, grid.mask_address)


def _masked(grid: Grid, mask: Pixels, min_brightness: int) -> tuple[int, int, int, int]:
    shape = (grid.rows, grid.columns)
    return grid.rgb_address, address(mask, np.uint8, shape), mask.size, _brightness(min_brightness)


def _brightness(min_brightness: int) -> int:
    if not 1 <= min_brightness <= 765:
        raise InputError(f"the least R+G+B must be from 1 to 765, not {min_brightness}")
    return min_brightness
