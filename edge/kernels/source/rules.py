"""From a picture to the context network's size and back: shrinks it, and applies the patches' rules to every pixel."""

from edge.kernels.source.language import (
    F32,
    I32,
    I64,
    U8,
    Pointer,
    at,
    export,
    f32,
    i32,
    inline,
    minus,
    plus,
    pointer,
    prefetch,
    scratch,
    shift_right,
    times,
    u8,
)
from edge.kernels.source.reading import (
    ADDRESS,
    CACHE_LINE,
    CHUNK,
    COLUMN_STRIDE,
    FIRST_PLANE,
    HEIGHT,
    ROW_STRIDE,
    SECOND_PLANE,
    THIRD_PLANE,
    WIDTH,
    read_plane,
)

RULE_LINE = 4 * CHUNK  # numbers in the rules of a chunk of pixels
ROWS_AHEAD = 4  # of the one being read, fetched into the cache


@inline
def add_up(first: Pointer, stride: int, terms: int, count: int, sums: I32) -> None:
    """Each of `count` numbers, plus those that follow it at this stride: `terms` in all."""
    second = at(first, stride)
    for x in range(count):
        sums[x] = plus(i32(first[x]), second[x]) if terms > 1 else i32(first[x])
    for term in range(2, terms):
        further = at(first, term * stride)
        for x in range(count):
            sums[x] = plus(sums[x], further[x])


@export
def shrink(source: U8, width: int, height: int, columns: int, rows: int, work: I32, target: U8) -> int:
    """Each cell of three planes is the mean of the pixels under it, or the nearest one.

    A cell is `narrow` pixels wide, or one more. Both sums are found for every x, as that vectorises, and each cell
    then picks its own. `work` holds 3 · (width + columns) numbers.
    """
    narrow = max(width // columns, 1)
    sums, narrow_sums, wide_sums = work, at(work, width), at(work, 2 * width)
    picks, widths, totals = at(work, 3 * width), at(work, 3 * width + columns), at(work, 3 * width + 2 * columns)
    for column in range(columns):
        left = column * width // columns
        widths[column] = max((column + 1) * width // columns - left, 1)
        picks[column] = left + (widths[column] - narrow) * width
    for row in range(rows):
        top = row * height // rows
        tall = max((row + 1) * height // rows - top, 1)
        for plane in range(3):
            add_up(at(source, (plane * height + top) * width), width, tall, width, sums)
            add_up(sums, 1, narrow, width - narrow + 1, narrow_sums)
            for x in range(width - narrow):
                wide_sums[x] = plus(narrow_sums[x], sums[x + narrow])
            for column in range(columns):
                totals[column] = narrow_sums[picks[column]]
            cells = at(target, (plane * rows + row) * columns)
            for column in range(columns):
                cells[column] = i32(f32(totals[column]) / f32(times(widths[column], tall)) + f32(0.5))
    return 0


@inline
def position_q8(pixel: int, pixels: int, patches: int) -> int:
    """Where a pixel lies among the centres of the patches. Beyond the outer centres their rule holds."""
    return min(max((2 * pixel + 1) * patches * 128 // pixels - 128, 0), (patches - 1) * 256)


@inline
def spread_rules(rules: I32, columns: int, positions: I32, count: int, line: I32) -> None:
    """Interpolate one row of rules (columns, 4) to `count` pixels, as planes (4, CHUNK)."""
    for i in range(count):
        column, share = positions[i] >> 8, positions[i] & 255
        left, right = at(rules, 4 * column), at(rules, 4 * min(column + 1, columns - 1))
        for term in range(4):
            line[term * CHUNK + i] = left[term] + ((right[term] - left[term]) * share >> 8)


@inline
def score_q8(line: I32, i: int, red: int, green: int, blue: int) -> int:
    colour = plus(plus(times(line[i], red), times(line[CHUNK + i], green)), times(line[2 * CHUNK + i], blue))
    return shift_right(plus(colour, line[3 * CHUNK + i]), 8)


@inline
def score_between(above: I32, below: I32, share_q8: int, i: int, red: int, green: int, blue: int) -> int:
    upper, lower = score_q8(above, i, red, green, blue), score_q8(below, i, red, green, blue)
    return plus(times(upper, minus(i32(256), share_q8)), times(lower, share_q8))


@inline
def prefetch_row(plane: I64, x: int, y: int, count: int) -> None:
    """The processor does not foresee a walk down a strip of a large photo."""
    first = pointer(u8, plane[ADDRESS] + y * plane[ROW_STRIDE] + x * plane[COLUMN_STRIDE])
    for line in range(min(count * plane[COLUMN_STRIDE] // CACHE_LINE + 1, count)):
        prefetch(at(first, line * CACHE_LINE))


@export
def apply_rules(frame: I64, rules: I32, columns: int, rows: int, mask: U8, scores: F32, keep_scores: int) -> int:
    """Mask the pixels of an RGB frame that score above 0 by the interpolated `rules` (rows, columns, 4), in Q16."""
    width, height = frame[WIDTH], frame[HEIGHT]
    red, green, blue = scratch(u8, CHUNK), scratch(u8, CHUNK), scratch(u8, CHUNK)
    positions, above, below = scratch(i32, CHUNK), scratch(i32, RULE_LINE), scratch(i32, RULE_LINE)
    for x in range(0, width, CHUNK):
        count, row = min(CHUNK, width - x), -1
        for i in range(count):
            positions[i] = position_q8(x + i, width, columns)
        spread_rules(rules, columns, positions, count, below)
        for y in range(height):
            position = position_q8(y, height, rows)
            while row < position >> 8:
                above, below, row = below, above, row + 1
                spread_rules(at(rules, 4 * columns * min(row + 1, rows - 1)), columns, positions, count, below)
            prefetch_row(at(frame, FIRST_PLANE), x, y + ROWS_AHEAD, count)
            read_plane(at(frame, FIRST_PLANE), 0, x, y, 1, count, red)
            read_plane(at(frame, SECOND_PLANE), 0, x, y, 1, count, green)
            read_plane(at(frame, THIRD_PLANE), 0, x, y, 1, count, blue)
            share, target = i32(position & 255), at(mask, y * width + x)
            for i in range(count):
                target[i] = score_between(above, below, share, i, red[i], green[i], blue[i]) > i32(0)
            if keep_scores:
                for i in range(count):
                    score = score_between(above, below, share, i, red[i], green[i], blue[i])
                    scores[y * width + x + i] = f32(score) * f32(1 / 65536)
    return 0
