"""Moves a window until its crop matches an earlier one (Lucas and Kanade), to a small fraction of a pixel.

The fit also allows for brightness, contrast and side light, and ignores what it cannot explain, such as a hand.
"""

import math

import numpy as np

from edge.kernels.source.crops import cut_crop
from edge.kernels.source.language import (
    F64,
    I16,
    I64,
    U8,
    at,
    dot,
    export,
    f64,
    high_product,
    i16,
    inline,
    minus,
    plus,
    scratch,
    shift_left,
    shift_right,
    times,
)

SIDE = 24
# Only the rows that hold the face are compared.
FIRST, COUNT = 4 * SIDE, 16 * SIDE
# How the crop changes with each parameter, and then how it differs from the template. All are Q2 levels, within ±1024.
X, Y, SCALE, TILT, BRIGHTNESS, CONTRAST, SLOPE_X, SLOPE_Y, DIFFERENCE, TERMS = range(10)
PARAMETERS = DIFFERENCE
TERMS_SIZE, SYSTEM_SIZE = TERMS * COUNT, PARAMETERS * TERMS
MOST_CUTS = 5
SETTLED = 0.3  # crop pixels. The linear model is good for a step this small, so no further crop is cut.
# A residual of 2ⁿ Q2 levels has no weight: loosely while the window is still moving, then strictly.
LOOSE, STRICT = 9, 7
HEED = 0.7  # differences over two pixels understate a gradient, so a whole step would overshoot
DAMPING = 2000.0  # keeps a flat crop still

_DOWN, _ACROSS = (np.indices((SIDE, SIDE)).reshape(2, -1)[:, FIRST : FIRST + COUNT] * 2 - (SIDE - 1)).astype(np.int16)
ACROSS, DOWN = _ACROSS.copy(), _DOWN.copy()  # half pixels from the centre
# Q7. It leaves out the background, and favours eyes and nose over the mouth.
TAPER = np.round(128 * np.clip(3 * (1 - (ACROSS / 12.5) ** 2 - ((DOWN + 1) / 14.5) ** 2), 0, 1)).astype(np.int16)


@inline
def linearise(template: U8, crop: U8, terms: I16) -> None:
    for i in range(COUNT):
        j = FIRST + i
        # The mean gradient of both pictures converges faster than that of either.
        x = minus(plus(i16(template[j + 1]), crop[j + 1]), plus(i16(template[j - 1]), crop[j - 1]))
        y = minus(plus(i16(template[j + SIDE]), crop[j + SIDE]), plus(i16(template[j - SIDE]), crop[j - SIDE]))
        terms[X * COUNT + i], terms[Y * COUNT + i] = x, y
        terms[SCALE * COUNT + i] = shift_right(plus(times(x, ACROSS[i]), times(y, DOWN[i])), 4)
        terms[TILT * COUNT + i] = shift_right(minus(times(y, ACROSS[i]), times(x, DOWN[i])), 4)
        terms[BRIGHTNESS * COUNT + i], terms[CONTRAST * COUNT + i] = 256, shift_left(minus(i16(crop[j]), 128), 2)
        terms[SLOPE_X * COUNT + i], terms[SLOPE_Y * COUNT + i] = shift_left(ACROSS[i], 4), shift_left(DOWN[i], 4)
        terms[DIFFERENCE * COUNT + i] = shift_left(minus(i16(template[j]), crop[j]), 2)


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
def misfit(sizes: I16) -> float:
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
def likeness(template: U8, crop: U8) -> int:
    """The correlation of two crops over the face, in Q16."""
    a, b, weights = scratch(i16, COUNT), scratch(i16, COUNT), scratch(i16, COUNT)
    for i in range(COUNT):
        weights[i] = shift_right(TAPER[i], 4)
        a[i] = times(minus(i16(template[FIRST + i]), 128), weights[i])
        b[i] = times(minus(i16(crop[FIRST + i]), 128), weights[i])
    total, sum_a, sum_b = f64(dot(weights, weights, COUNT)), f64(dot(a, weights, COUNT)), f64(dot(b, weights, COUNT))
    spreads = (total * dot(a, a, COUNT) - sum_a * sum_a) * (total * dot(b, b, COUNT) - sum_b * sum_b)
    return int(65536 * (total * dot(a, b, COUNT) - sum_a * sum_b) / math.sqrt(spreads + 1))


@inline
def is_settled(step: F64) -> bool:
    return bool(max(abs(step[X]), abs(step[Y]), abs(step[SCALE]) / 2, abs(step[TILT]) / 2) < SETTLED)


@export
def align(frame: I64, template: U8, window: F64, crop: U8) -> int:
    """Move `window` onto what `template` shows, and leave its last crop in `crop`.

    Returns their `likeness`, and after the window's four numbers writes the four at which that crop was cut, then
    their `misfit`.
    """
    terms, sizes, step = scratch(i16, TERMS_SIZE), scratch(i16, COUNT), scratch(f64, PARAMETERS)
    cut = at(window, 4)
    for _ in range(MOST_CUTS):
        for i in range(4):
            cut[i] = window[i]
        cut_crop(frame, cut, SIDE, crop)
        linearise(template, crop, terms)
        for term in range(PARAMETERS):
            step[term] = 0.0
        residuals(terms, step, sizes)
        for cutoff in range(LOOSE, STRICT - 1, -1):
            refit(terms, sizes, cutoff, step)
            if max(abs(step[X]), abs(step[Y])) > 2 * SETTLED:
                break
        x, y = HEED * step[X] / SIDE, HEED * step[Y] / SIDE
        scale, tilt = 1 + HEED * step[SCALE] / 8, HEED * step[TILT] / 8
        across, down = cut[2], cut[3]
        window[0], window[1] = cut[0] + across * x - down * y, cut[1] + down * x + across * y
        window[2], window[3] = across * scale - down * tilt, down * scale + across * tilt
        if is_settled(step):
            break
    window[8] = misfit(sizes)
    return likeness(template, crop)
