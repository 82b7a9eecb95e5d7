"""Zhang's method (Zhang, Wang, Zheng and Gao, 2004): the probability map, its histogram, and the relation operation.

A level is a probability in 255ths.
"""

import math

from edge.kernels.source.language import F32, F64, I32, I64, U8, at, export, i32, i64, inline, scratch, u32

CHUNK = 256
LEVELS, BINS, FEATURES = 256, 64, 13
SMOOTHING = 2  # bins either side in the mean filter
SUMS = 5  # pixels, R, G, B and R² + G² + B²
LEVEL_SUMS, BIN_SUMS = LEVELS * SUMS, BINS * SUMS
LEAST_HEIGHT = 1e-4  # as a share of the highest bin: keeps the ratios of heights finite
KEPT, WEAK, STRONG = 1, 2, 3


@export
def look_up(rgb: U8, cells: int, table: U8, levels: U8) -> int:
    """Eq. 1 for planes (3, cells), from a table (64, 64, 64) indexed by the top six bits of R, G and B."""
    indices = scratch(u32, CHUNK)
    for start in range(0, cells, CHUNK):
        red, green, blue = at(rgb, start), at(rgb, cells + start), at(rgb, 2 * cells + start)
        count, target = min(CHUNK, cells - start), at(levels, start)
        for i in range(count):
            indices[i] = i32(red[i] >> 2 << 12) | i32(green[i] >> 2 << 6) | i32(blue[i] >> 2)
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
def standardised_count(sums: I64) -> float:
    """Eq. 4. σ is at least one grey level, since a flat colour has none."""
    count = float(max(sums[0], 1))
    variance = sums[4] / count - (sums[1] / count) ** 2 - (sums[2] / count) ** 2 - (sums[3] / count) ** 2
    return float(sums[0] / math.sqrt(max(variance, 1.0)))


@export
def distribution(rgb: U8, levels: U8, cells: int, heights: F64) -> int:
    """Fill `heights` (BINS) with the smoothed SPDH, and return the highest level, by which eq. 3 divides."""
    by_level, by_bin = scratch(i64, LEVEL_SUMS), scratch(i64, BIN_SUMS)
    sum_levels(rgb, levels, cells, by_level)
    peak = LEVELS - 1
    while peak and not by_level[peak * SUMS]:
        peak -= 1
    for i in range(BIN_SUMS):
        by_bin[i] = 0
    for level in range(peak + 1):
        for i in range(SUMS):
            by_bin[min(level * BINS // max(peak, 1), BINS - 1) * SUMS + i] += by_level[level * SUMS + i]
    for x in range(BINS):
        heights[x] = 0.0
    for x in range(BINS):
        share = standardised_count(at(by_bin, x * SUMS)) / (2 * SMOOTHING + 1)
        for near in range(max(x - SMOOTHING, 0), min(x + SMOOTHING + 1, BINS)):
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
    """Fill `features` (BINS/2, FEATURES) with t1 to t13 of each valley from right to left, and return their number."""
    highest = total = 0.0
    for x in range(BINS):
        highest = max(highest, heights[x])
        total += heights[x]
    count, summit = 0, climb(heights, BINS - 1)
    valley = descend(heights, summit)
    while valley:
        next_summit = climb(heights, valley)
        next_valley = descend(heights, next_summit)
        h_valley, h_next_valley = heights[valley] / highest, heights[next_valley] / highest
        h_summit, h_next_summit = heights[summit] / highest, heights[next_summit] / highest
        area = h_right = 0.0
        for x in range(valley, BINS):
            area += heights[x]
            h_right = max(h_right, heights[x] / highest)
        t = at(features, count * FEATURES)
        t[0] = valley / BINS
        t[1] = (summit - valley) / BINS
        t[2] = (summit - valley) / (summit - next_summit)
        t[3] = h_next_summit / max(h_summit, LEAST_HEIGHT)
        t[4] = h_valley / max(h_summit, LEAST_HEIGHT)
        t[5] = h_valley
        t[6] = h_summit
        t[7] = (h_summit - h_valley) * BINS / (summit - valley)
        t[8] = area / total
        t[9] = (valley - next_valley) / BINS
        t[10] = h_next_valley / max(h_valley, LEAST_HEIGHT)
        t[11] = (h_valley - h_next_valley) * BINS / (valley - next_valley)
        t[12] = h_right
        count, summit, valley = count + 1, next_summit, next_valley
    return count


@export
def upper_limit(heights: F64) -> int:
    """Section 3.2: the bin as far left of the rightmost summit as its right side takes to fall to 0.4 of it."""
    summit = right = climb(heights, BINS - 1)
    while right < BINS and heights[right] > 0.4 * heights[summit]:
        right += 1
    return max(2 * summit - right, 0)


@inline
def keep_run(row: U8, columns: int, x: int) -> tuple[int, int]:
    """Keep the run through `x`, and give its first column and the one after its last."""
    left = right = x
    while left and row[left - 1] >= WEAK:
        left -= 1
    while right < columns and row[right] >= WEAK:
        right += 1
    for i in range(left, right):
        row[i] = KEPT
    return left, right


@inline
def push_run(mask: U8, columns: int, x: int, y: int, entry: I32) -> int:
    left, right = keep_run(at(mask, y * columns), columns, x)
    entry[0], entry[1], entry[2] = y, left, right
    return right


@export
def relate(levels: U8, columns: int, rows: int, threshold: int, upper: int, stack: I32, mask: U8) -> int:
    """Section 3.1: mask the 8-connected regions at or above `threshold` that somewhere reach `upper`.

    A run is pushed once, so `stack` needs three numbers for every second cell of each row.
    """
    low, high = i32(threshold), i32(max(upper, threshold))
    for i in range(rows * columns):
        mask[i] = WEAK * (i32(levels[i]) >= low) + (i32(levels[i]) >= high)
    for row in range(rows):
        for column in range(columns):
            if mask[row * columns + column] != STRONG:
                continue
            push_run(mask, columns, column, row, stack)
            depth = 3
            while depth:
                depth -= 3
                y, left, right = i64(stack[depth]), i64(stack[depth + 1]), i64(stack[depth + 2])
                for near in range(y - 1, y + 2, 2):
                    x = max(left - 1, 0)
                    while 0 <= near < rows and x < min(right + 1, columns):
                        if mask[near * columns + x] >= WEAK:
                            x = push_run(mask, columns, x, near, at(stack, depth))
                            depth += 3
                        x += 1
    for i in range(rows * columns):
        mask[i] = mask[i] == KEPT
    return 0
