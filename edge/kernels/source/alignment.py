"""Moves a window until its crop matches an earlier one (Lucas and Kanade), to a small fraction of a pixel.

The fit also allows for brightness, contrast and side light, and ignores what it cannot explain, such as a hand.
"""

import math

import numpy as np

from edge.kernels.sizes import TEMPLATE_SIDE
from edge.kernels.source.crops import cut_crop
from edge.kernels.source.language import (
    F64,
    I16,
    I64,
    U8,
    at,
    dot,
    f64,
    high_product,
    i16,
    i32,
    inline,
    minus,
    plus,
    scratch,
    shift_left,
    shift_right,
    times,
    u8,
)

INNER = TEMPLATE_SIDE - 2  # the border is there for the gradient only
CELLS = TEMPLATE_SIDE * TEMPLATE_SIDE
COUNT = INNER * INNER
# How the crop changes with each parameter, and then how it differs from the template. All are Q2 levels, within ±1024.
X, Y, SCALE, TILT, BRIGHTNESS, CONTRAST, SLOPE_X, SLOPE_Y, DIFFERENCE, TERMS = range(10)
PARAMETERS = DIFFERENCE
TERMS_SIZE = TERMS * COUNT
SYSTEM_SIZE = PARAMETERS * TERMS
MAX_CUTS = 5  # crops for one match, which bounds its time
SETTLED = 0.3  # crop pixels. The linear model is good for a step this small, so no further crop is cut.
# A residual of 2ⁿ Q2 levels has no weight.
LOOSE = 9  # n while the window is still moving
STRICT = 7  # n once it is nearly there
CLOSE = 20  # Q2 levels: the mean residual below which it is there from the start
GAIN = 0.7  # differences over two pixels understate a gradient, so a whole step would overshoot
DAMPING = 2000.0  # keeps a flat crop still

DOWN, ACROSS = (np.indices((INNER, INNER)).reshape(2, -1) * 2 - (INNER - 1)).astype(np.int16)  # in half pixels
# Q7. It leaves out the background, and favours eyes and nose over the mouth.
TAPER = np.round(128 * np.clip(3 * (1 - (ACROSS / 12.5) ** 2 - ((DOWN + 1) / 14.5) ** 2), 0, 1)).astype(np.int16)
TAPER_SUM = int(TAPER.sum())


@inline
def inner(crop: U8, right: int, down: int, values: I16) -> None:
    """The crop less its border, shifted by a pixel at most, and less its mean of 128."""
    for row in range(INNER):
        for column in range(INNER):
            values[row * INNER + column] = minus(i16(crop[(row + 1 + down) * TEMPLATE_SIDE + column + 1 + right]), 128)


@inline
def gradient(crop: U8, right: int, down: int, sums: I16) -> None:
    """Add to `sums` the crop's difference over two pixels in one direction."""
    before, after = scratch(i16, COUNT), scratch(i16, COUNT)
    inner(crop, -right, -down, before)
    inner(crop, right, down, after)
    for i in range(COUNT):
        sums[i] = plus(sums[i], minus(after[i], before[i]))


@inline
def linearise(template: U8, crop: U8, wanted: I16, seen: I16, terms: I16) -> None:
    for i in range(2 * COUNT):
        terms[i] = 0
    # The mean gradient of both pictures converges faster than that of either.
    gradient(template, 1, 0, at(terms, X * COUNT))
    gradient(crop, 1, 0, at(terms, X * COUNT))
    gradient(template, 0, 1, at(terms, Y * COUNT))
    gradient(crop, 0, 1, at(terms, Y * COUNT))
    for i in range(COUNT):
        x, y = terms[X * COUNT + i], terms[Y * COUNT + i]
        terms[SCALE * COUNT + i] = shift_right(plus(times(x, ACROSS[i]), times(y, DOWN[i])), 4)
        terms[TILT * COUNT + i] = shift_right(minus(times(y, ACROSS[i]), times(x, DOWN[i])), 4)
        terms[BRIGHTNESS * COUNT + i], terms[CONTRAST * COUNT + i] = 256, shift_left(seen[i], 2)
        terms[SLOPE_X * COUNT + i], terms[SLOPE_Y * COUNT + i] = shift_left(ACROSS[i], 4), shift_left(DOWN[i], 4)
        terms[DIFFERENCE * COUNT + i] = shift_left(minus(wanted[i], seen[i]), 2)


@inline
def residuals(terms: I16, step: F64, sizes: I16) -> None:
    """How much of each difference the step leaves unexplained."""
    for i in range(COUNT):
        sizes[i] = plus(terms[DIFFERENCE * COUNT + i], -PARAMETERS // 2)  # offsets the roundings down
    for term in range(PARAMETERS):
        q12 = i16(min(max(4096 * step[term], -8192.0), 8192.0))
        for i in range(COUNT):
            sizes[i] = minus(sizes[i], high_product(shift_left(terms[term * COUNT + i], 4), q12))
    for i in range(COUNT):
        sizes[i] = max(sizes[i], minus(i16(0), sizes[i]))


@inline
def refit(terms: I16, sizes: I16, cutoff: int, step: F64) -> None:
    """Least squares with Tukey's weights, by elimination on the normal equations."""
    weights, weighted, system = scratch(i16, COUNT), scratch(i16, TERMS_SIZE), scratch(f64, SYSTEM_SIZE)
    for i in range(COUNT):
        size = shift_right(min(sizes[i], i16(1 << cutoff)), cutoff - 7)
        weights[i] = times(minus(i16(128), shift_right(times(size, size), 7)), TAPER[i])  # the root of the weight, Q14
    for term in range(TERMS):
        for i in range(COUNT):
            weighted[term * COUNT + i] = high_product(plus(shift_left(terms[term * COUNT + i], 2), 2), weights[i])
    for row in range(PARAMETERS):
        for column in range(row, TERMS):
            system[row * TERMS + column] = dot(at(weighted, row * COUNT), at(weighted, column * COUNT), COUNT)
        system[row * TERMS + row] += DAMPING
    for pivot in range(PARAMETERS):
        for row in range(pivot + 1, PARAMETERS):
            factor = system[pivot * TERMS + row] / system[pivot * TERMS + pivot]
            for column in range(row, TERMS):
                system[row * TERMS + column] -= factor * system[pivot * TERMS + column]
    for row in range(PARAMETERS - 1, -1, -1):
        rest = system[row * TERMS + DIFFERENCE]
        for column in range(row + 1, PARAMETERS):
            rest -= system[row * TERMS + column] * step[column]
        step[row] = rest / system[row * TERMS + row]
    residuals(terms, step, sizes)


@inline
def median_residual(sizes: I16) -> float:
    """About the median residual over the face, in levels: it grows when the face turns, but not for a hand."""
    under, taper, whole, low, high = scratch(i16, COUNT), scratch(i16, COUNT), 0, 0, 128
    for i in range(COUNT):
        taper[i] = TAPER[i]
        whole += TAPER[i]
    while high - low > 1:
        middle = (low + high) // 2
        for i in range(COUNT):
            under[i] = sizes[i] < i16(middle)
        low, high = (middle, high) if 2 * dot(under, taper, COUNT) < whole else (low, middle)
    return low / 4


@inline
def correlation(wanted: I16, seen: I16) -> float:
    """The correlation of two crops over the face."""
    a, b, weights = scratch(i16, COUNT), scratch(i16, COUNT), scratch(i16, COUNT)
    for i in range(COUNT):
        weights[i] = shift_right(TAPER[i], 4)
        a[i] = times(wanted[i], weights[i])
        b[i] = times(seen[i], weights[i])
    total, sum_a, sum_b = f64(dot(weights, weights, COUNT)), f64(dot(a, weights, COUNT)), f64(dot(b, weights, COUNT))
    spreads = (total * dot(a, a, COUNT) - sum_a * sum_a) * (total * dot(b, b, COUNT) - sum_b * sum_b)
    return (total * dot(a, b, COUNT) - sum_a * sum_b) / math.sqrt(spreads + 1)


@inline
def is_close(sizes: I16) -> bool:
    """Whether the residuals are already small enough for the strict fit."""
    total = i32(0)
    for i in range(COUNT):
        total = plus(total, times(i32(sizes[i]), TAPER[i]))
    return bool(total < CLOSE * TAPER_SUM)


@inline
def is_settled(step: F64) -> bool:
    return bool(max(abs(step[X]), abs(step[Y]), abs(step[SCALE]) / 2, abs(step[TILT]) / 2) < SETTLED)


@inline
def best_match(frame: I64, template: U8, window: F64) -> tuple[float, float]:
    """Move `window` onto what `template` shows. Returns the `correlation` and the `median_residual` there."""
    crop, wanted, seen = scratch(u8, CELLS), scratch(i16, COUNT), scratch(i16, COUNT)
    terms, sizes, step = scratch(i16, TERMS_SIZE), scratch(i16, COUNT), scratch(f64, PARAMETERS)
    inner(template, 0, 0, wanted)
    for _ in range(MAX_CUTS):
        cut_crop(frame, window, TEMPLATE_SIDE, 0, crop)
        inner(crop, 0, 0, seen)
        linearise(template, crop, wanted, seen, terms)
        for term in range(PARAMETERS):
            step[term] = 0.0
        residuals(terms, step, sizes)
        if not is_close(sizes):
            refit(terms, sizes, LOOSE, step)
        if max(abs(step[X]), abs(step[Y])) < 2 * SETTLED:
            refit(terms, sizes, STRICT, step)
        x, y = GAIN * step[X] / TEMPLATE_SIDE, GAIN * step[Y] / TEMPLATE_SIDE
        scale, tilt = 1 + GAIN * step[SCALE] / 8, GAIN * step[TILT] / 8
        across, down = window[2], window[3]
        window[0] += across * x - down * y
        window[1] += down * x + across * y
        window[2], window[3] = across * scale - down * tilt, down * scale + across * tilt
        if is_settled(step):
            break
    return correlation(wanted, seen), median_residual(sizes)
