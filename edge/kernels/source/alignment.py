"""Moves a window until its crop matches an earlier one (Lucas and Kanade), to a small fraction of a pixel."""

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
CELLS = SIDE * SIDE
# Only the rows that hold the face are compared.
FIRST, COUNT = 4 * SIDE, 16 * SIDE
TERMS = 5  # how the crop changes with x, y, scale and tilt, then how it differs from the template
TERMS_SIZE, SYSTEM_SIZE = TERMS * COUNT, 4 * TERMS
MOST_STEPS = 5
SETTLED = 0.2  # crop pixels. A step this small is as good as exact, so no further crop is cut.
OUTLIER_SHIFT = 6  # a difference of 2⁶ levels is a hand or a blink, and has no weight

_DOWN, _ACROSS = (np.indices((SIDE, SIDE)).reshape(2, -1)[:, FIRST : FIRST + COUNT] * 2 - (SIDE - 1)).astype(np.int16)
ACROSS, DOWN = _ACROSS.copy(), _DOWN.copy()  # half pixels from the centre
# Q7. It leaves out the background, and favours eyes and nose over the mouth.
TAPER = np.round(128 * np.clip(3 * (1 - (ACROSS / 14) ** 2 - ((DOWN + 1) / 15.5) ** 2), 0, 1)).astype(np.int16)


@inline
def linearise(template: U8, crop: U8, terms: I16) -> None:
    """Fill the TERMS rows, each scaled by the root of Tukey's weight. No value is above 1024."""
    for i in range(COUNT):
        j = FIRST + i
        difference = minus(i16(template[j]), crop[j])
        size = min(abs(difference), i16(1 << OUTLIER_SHIFT))
        trust = minus(i16(128), shift_right(times(size, size), 2 * OUTLIER_SHIFT - 7))
        weight = times(trust, TAPER[i])  # Q14
        # The mean gradient of both pictures converges faster than that of either.
        x = minus(plus(i16(template[j + 1]), crop[j + 1]), plus(i16(template[j - 1]), crop[j - 1]))
        y = minus(plus(i16(template[j + SIDE]), crop[j + SIDE]), plus(i16(template[j - SIDE]), crop[j - SIDE]))
        x, y = high_product(shift_left(x, 2), weight), high_product(shift_left(y, 2), weight)
        terms[i], terms[COUNT + i] = x, y
        terms[2 * COUNT + i] = shift_right(plus(times(x, ACROSS[i]), times(y, DOWN[i])), 4)
        terms[3 * COUNT + i] = shift_right(minus(times(y, ACROSS[i]), times(x, DOWN[i])), 4)
        terms[4 * COUNT + i] = high_product(plus(shift_left(difference, 4), 2), weight)


@inline
def least_squares(terms: I16, step: F64) -> None:
    """The four parameters, by elimination on the normal equations. The damping keeps a flat crop still."""
    system = scratch(f64, SYSTEM_SIZE)
    for row in range(4):
        for column in range(row, TERMS):
            system[row * TERMS + column] = dot(at(terms, row * COUNT), at(terms, column * COUNT), COUNT)
        system[row * TERMS + row] += 2000.0
    for pivot in range(4):
        for row in range(pivot + 1, 4):
            factor = system[pivot * TERMS + row] / system[pivot * TERMS + pivot]
            for column in range(row, TERMS):
                system[row * TERMS + column] -= factor * system[pivot * TERMS + column]
    for row in range(3, -1, -1):
        rest = system[row * TERMS + 4]
        for column in range(row + 1, 4):
            rest -= system[row * TERMS + column] * step[column]
        step[row] = rest / system[row * TERMS + row]


@export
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


@export
def align(frame: I64, template: U8, window: F64, crop: U8) -> int:
    """Move `window` onto what `template` shows, leave its last crop in `crop`, and return their `likeness`."""
    terms, step = scratch(i16, TERMS_SIZE), scratch(f64, 4)
    for _ in range(MOST_STEPS):
        cut_crop(frame, window, SIDE, crop)
        linearise(template, crop, terms)
        least_squares(terms, step)
        x, y, scale, tilt = step[0] / SIDE, step[1] / SIDE, 1 + step[2] / 8, step[3] / 8
        across, down = window[2], window[3]
        window[0] += across * x - down * y
        window[1] += down * x + across * y
        window[2], window[3] = across * scale - down * tilt, down * scale + across * tilt
        if max(abs(step[0]), abs(step[1]), abs(step[2]) / 2, abs(step[3]) / 2) < SETTLED:
            break
    return likeness(template, crop)
