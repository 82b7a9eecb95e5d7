"""Zhang's method (Zhang, Wang, Zheng and Gao, 2004): the probability map, its histogram and the valleys.

A level is a probability in 255ths.
"""

import math

from edge.kernels.sizes import SPDH_BINS, VALLEY_FEATURES
from edge.kernels.source.language import (
    F32,
    F64,
    I64,
    U8,
    at,
    export,
    i32,
    i64,
    inline,
    plus,
    scratch,
    shift_left,
    shift_right,
    u32,
)

CHUNK = 256  # cells looked up at a time
LEVELS = 256  # of probability: one byte
SMOOTHING = 2  # bins either side in the mean filter
SUMS = 5  # kept for each level: pixels, R, G, B and R² + G² + B²
LEVEL_SUMS = LEVELS * SUMS
MIN_HEIGHT = 1e-4  # as a share of the highest bin: keeps the ratios of heights finite


@inline
def top_bits(value: int) -> int:
    return shift_right(i32(value), 2)


@export
def look_up(rgb: U8, cells: int, table: U8, levels: U8) -> int:
    """Eq. 1 for planes (3, cells), from a table (64, 64, 64) indexed by the top six bits of R, G and B."""
    indices = scratch(u32, CHUNK)
    for start in range(0, cells, CHUNK):
        red, green, blue = at(rgb, start), at(rgb, cells + start), at(rgb, 2 * cells + start)
        count, target = min(CHUNK, cells - start), at(levels, start)
        for i in range(count):
            indices[i] = plus(
                plus(shift_left(top_bits(red[i]), 12), shift_left(top_bits(green[i]), 6)), top_bits(blue[i])
            )
        for i in range(count):
            target[i] = table[indices[i]]
    return 0


@inline
def sum_levels(rgb: U8, levels: U8, cells: int, sums: I64) -> None:
    for i in range(LEVEL_SUMS):
        sums[i] = 0
    for i in range(cells):
        red, green, blue = i64(rgb[i]), i64(rgb[cells + i]), i64(rgb[2 * cells + i])
        level = at(sums, i64(levels[i]) * SUMS)
        level[0] += 1
        level[1] += red
        level[2] += green
        level[3] += blue
        level[4] += red * red + green * green + blue * blue


@inline
def standardised_count(by_level: I64, peak: int, x: int) -> float:
    """Eq. 4 for the bin `x`. σ is at least one grey level, since a flat colour has none.

    A level is shared between the bins that it overlaps: giving some bins three levels and some four would make valleys.
    """
    start, end = x * (peak + 1), (x + 1) * (peak + 1)
    count = red = green = blue = squares = 0.0
    for level in range(start // SPDH_BINS, (end - 1) // SPDH_BINS + 1):
        share, sums = (
            (min(end, (level + 1) * SPDH_BINS) - max(start, level * SPDH_BINS)) / SPDH_BINS,
            at(by_level, level * SUMS),
        )
        count, squares = count + share * sums[0], squares + share * sums[4]
        red, green, blue = red + share * sums[1], green + share * sums[2], blue + share * sums[3]
    if not count:
        return 0.0
    variance = squares / count - (red * red + green * green + blue * blue) / (count * count)
    return count / math.sqrt(max(variance, 1.0))


@export
def distribution(rgb: U8, levels: U8, cells: int, heights: F64) -> int:
    """Fill `heights` (SPDH_BINS) with the smoothed SPDH, and return the highest level, by which eq. 3 divides."""
    by_level = scratch(i64, LEVEL_SUMS)
    sum_levels(rgb, levels, cells, by_level)
    peak = LEVELS - 1
    while peak and not by_level[peak * SUMS]:
        peak -= 1
    for x in range(SPDH_BINS):
        heights[x] = 0.0
    for x in range(SPDH_BINS):
        share = standardised_count(by_level, peak, x) / (2 * SMOOTHING + 1)
        for near in range(max(x - SMOOTHING, 0), min(x + SMOOTHING + 1, SPDH_BINS)):
            heights[near] += share
    return peak


@inline
def climb(heights: F64, x: int) -> int:
    """The next summit to the left."""
    while x and heights[x - 1] >= heights[x]:
        x -= 1
    return x


@inline
def descend(heights: F64, x: int) -> int:
    """The next valley to the left: the middle of a flat one, or 0 if there is none."""
    first = x
    while x and heights[x - 1] <= heights[x]:
        x -= 1
        if heights[x] < heights[x + 1]:
            first = x
    return (x + first) // 2 if x else 0


@export
def candidates(heights: F64, features: F32) -> int:
    """Fill `features` with t1 to t13 of each valley from right to left, and return their number."""
    highest = total = 0.0
    for x in range(SPDH_BINS):
        highest = max(highest, heights[x])
        total += heights[x]
    count, summit = 0, climb(heights, SPDH_BINS - 1)
    valley = descend(heights, summit)
    while valley:
        next_summit = climb(heights, valley)
        next_valley = descend(heights, next_summit)
        h_valley, h_next_valley = heights[valley] / highest, heights[next_valley] / highest
        h_summit, h_next_summit = heights[summit] / highest, heights[next_summit] / highest
        area = h_right = 0.0
        for x in range(valley, SPDH_BINS):
            area += heights[x]
            h_right = max(h_right, heights[x] / highest)
        t = at(features, count * VALLEY_FEATURES)
        t[0] = valley / SPDH_BINS
        t[1] = (summit - valley) / SPDH_BINS
        t[2] = (summit - valley) / (summit - next_summit)
        t[3] = h_next_summit / max(h_summit, MIN_HEIGHT)
        t[4] = h_valley / max(h_summit, MIN_HEIGHT)
        t[5] = h_valley
        t[6] = h_summit
        t[7] = (h_summit - h_valley) * SPDH_BINS / (summit - valley)
        t[8] = area / total
        t[9] = (valley - next_valley) / SPDH_BINS
        t[10] = h_next_valley / max(h_valley, MIN_HEIGHT)
        t[11] = (h_valley - h_next_valley) * SPDH_BINS / (valley - next_valley)
        t[12] = h_right
        count, summit, valley = count + 1, next_summit, next_valley
    return count


@export
def upper_limit(heights: F64) -> int:
    """Section 3.2: the bin as far left of the rightmost summit as its right side takes to fall to 0.4 of it."""
    summit = right = climb(heights, SPDH_BINS - 1)
    while right < SPDH_BINS and heights[right] > 0.4 * heights[summit]:
        right += 1
    return max(2 * summit - right, 0)
