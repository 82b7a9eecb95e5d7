"""Describes blobs in pixels, and carries their ids from frame to frame."""

import math

from edge.kernels.sizes import MAX_LISTED_BLOBS
from edge.kernels.source.blobs import AREA, BLOB_SIZE, BOTTOM, LEFT, RIGHT, TOP, XX, XY, YY, X, Y, measure
from edge.kernels.source.language import I32, I64, at, export, f64, i64, inline, scratch

# The fields of a description. The centroid is in tenths of a pixel, and the angle in tenths of a degree.
ID, CENTRE_X, CENTRE_Y, PIXELS, BOX_X, BOX_Y, BOX_WIDTH, BOX_HEIGHT, ANGLE, SIZE = range(10)
# A list is the last id given out and the number of descriptions, and then those.
LAST_ID, LENGTH, HEADER = range(3)
MOMENTS_SIZE = MAX_LISTED_BLOBS * BLOB_SIZE
DESCRIPTIONS_SIZE = MAX_LISTED_BLOBS * SIZE
MIN_OVERLAP = 0.1  # intersection over union above which a blob may take over an id


@inline
def degrees(y: float, x: float) -> float:
    """atan2 in degrees, to within 0.01, by the series of the angle halved four times."""
    if y == 0:
        return 180.0 if x < 0 else 0.0
    for _ in range(4):
        x += math.sqrt(x * x + y * y)
    t = y / x
    return 16 * (t - t**3 / 3 + t**5 / 5) * (180 / math.pi)


@inline
def describe(blob: I64, step: int, out: I64) -> None:
    area = blob[AREA]
    out[CENTRE_X] = (20 * step * blob[X] + area) // (2 * area) + step // 2 * 10
    out[CENTRE_Y] = (20 * step * blob[Y] + area) // (2 * area) + step // 2 * 10
    out[PIXELS], out[BOX_X], out[BOX_Y] = area * step * step, blob[LEFT] * step, blob[TOP] * step
    out[BOX_WIDTH], out[BOX_HEIGHT] = (blob[RIGHT] - blob[LEFT]) * step, (blob[BOTTOM] - blob[TOP]) * step
    n, x, y = f64(area), f64(blob[X]), f64(blob[Y])
    doubled = degrees(2 * (n * blob[XY] - x * y), n * (blob[XX] - blob[YY]) - x * x + y * y)
    out[ANGLE] = int(5 * doubled + 1000.5) - 1000


@inline
def overlap(a: I64, b: I64) -> float:
    """Of two boxes: intersection over union."""
    width = min(a[BOX_X] + a[BOX_WIDTH], b[BOX_X] + b[BOX_WIDTH]) - max(a[BOX_X], b[BOX_X])
    height = min(a[BOX_Y] + a[BOX_HEIGHT], b[BOX_Y] + b[BOX_HEIGHT]) - max(a[BOX_Y], b[BOX_Y])
    shared = max(width, 0) * max(height, 0)
    return float(shared / (a[BOX_WIDTH] * a[BOX_HEIGHT] + b[BOX_WIDTH] * b[BOX_HEIGHT] - shared))


@export
def update_list(runs: I32, count: int, min_area: int, max_count: int, step: int, listed: I64) -> int:
    """Replace the list by the `max_count` largest blobs, and return their number.

    Each takes the id of the listed blob that it overlaps best, the larger choosing first, or else a new one.
    """
    moments, old = scratch(i64, MOMENTS_SIZE), scratch(i64, DESCRIPTIONS_SIZE)
    for i in range(listed[LENGTH] * SIZE):
        old[i] = listed[HEADER + i]
    found = measure(runs, count, min_area, max_count, moments)
    for place in range(found):
        new, best, greatest = at(listed, HEADER + place * SIZE), -1, MIN_OVERLAP
        describe(at(moments, place * BLOB_SIZE), step, new)
        for other in range(listed[LENGTH]):
            share = overlap(new, at(old, other * SIZE))
            if old[other * SIZE + ID] and share > greatest:
                best, greatest = other, share
        if best < 0:
            listed[LAST_ID] += 1
            new[ID] = listed[LAST_ID]
        else:
            new[ID], old[best * SIZE + ID] = old[best * SIZE + ID], 0
    listed[LENGTH] = found
    return found
