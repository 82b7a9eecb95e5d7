"""Cuts small, upright, evenly lit squares of luma out of a frame, for the face networks and the template."""

import math

import numpy as np

from edge.kernels.sizes import MAX_SIDE
from edge.kernels.source.language import (
    F64,
    I16,
    I32,
    I64,
    U8,
    at,
    export,
    i16,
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
    u64,
)
from edge.kernels.source.reading import (
    BLACK,
    CACHE_LINE,
    COLUMN_STRIDE,
    FIRST_PLANE,
    HALVED,
    HEIGHT,
    ROW_STRIDE,
    SECOND_PLANE,
    THIRD_PLANE,
    WIDTH,
    Y_GAIN,
)

LANES = 8  # offsets that one vector holds
TAPS = 3  # each crop pixel is the sum of TAPS × TAPS frame pixels
MAX_LINE = MAX_SIDE * TAPS + LANES
MAX_OFFSETS = MAX_LINE * TAPS
MAX_CELLS = MAX_SIDE * MAX_SIDE
# ln(luma + 8) in Q10 for each sum. The 8 keeps noise near black from looking like contrast.
LOG_Q10 = np.round(1024 * np.log(np.arange(255 * TAPS * TAPS + 1) / TAPS**2 + 8)).astype(np.int16)
MIN_SPREAD_Q10 = 32
LEVELS_PER_SPREAD = 32


@inline
def tap_offsets(frame: I64, x: int, y: int, dx: int, dy: int, count: int, rows: int, offsets: I32) -> None:
    """Where `count` taps lie in a plane, from (x, y) in steps of (dx, dy), Q16. Outside the frame its edge repeats.

    Only every `rows`-th row is read, which is a power of 2.
    """
    right, bottom = i32(frame[WIDTH] - 1), i32(frame[HEIGHT] - 1)
    row_stride, column_stride = frame[FIRST_PLANE + ROW_STRIDE], frame[FIRST_PLANE + COLUMN_STRIDE]
    x, y, kept = i32(x), i32(y + (rows - 1 << 15)), i32(-rows)
    for i in range((count + LANES - 1) & -LANES):  # whole vectors, since a scalar remainder costs more
        column, row = min(max(shift_right(x, 16), i32(0)), right), min(max(shift_right(y, 16), i32(0)), bottom)
        offsets[i] = plus(times(i32(row & kept), row_stride), times(column, column_stride))
        x, y = plus(x, dx), plus(y, dy)


@inline
def prefetch_taps(frame: I64, plane: U8, x: int, y: int, dx: int, dy: int, line: int, rows: int, offsets: I32) -> None:
    """A new frame is in no cache, and waiting for each line in turn takes longer than all the sums."""
    # One tap in `leap` meets every cache line that a row of taps crosses, whether along or down the frame.
    crossings = abs(dx * frame[FIRST_PLANE + COLUMN_STRIDE]) // CACHE_LINE + 2 * abs(dy) // rows
    leap = min((1 << 16) // (crossings + 1), line // (LANES - 1))
    for _ in range(line if leap else 0):
        tap_offsets(frame, x, y, dx * leap, dy * leap, line // leap + 1, rows, offsets)
        for i in range(line // leap + 1):
            prefetch(at(plane, offsets[i]))
        x, y = x - dy, y + dx


@inline
def tap_sum(plane: U8, offsets: I32) -> int:
    total = 0
    for down in range(TAPS):
        for across in range(TAPS):
            total += plane[offsets[down * MAX_LINE + across]]
    return total


@inline
def log_crop(frame: I64, window: F64, side: int, rough: int, logs: I16) -> None:
    """Log luma in Q10. A `rough` crop moves each tap up or down by up to half the way to the next, to share rows."""
    line, offsets = side * TAPS, scratch(i32, MAX_OFFSETS)
    dx, dy = q16(window[2]) // line, q16(window[3]) // line
    x = q16(window[0]) + (1 << 15) - (dx - dy) * (line - 1) // 2
    y = q16(window[1]) + (1 << 15) - (dy + dx) * (line - 1) // 2
    rows = 1
    while rough and (rows << 17) ** 2 <= dx * dx + dy * dy:
        rows *= 2
    a, b, c = pointer(u8, frame[FIRST_PLANE]), pointer(u8, frame[SECOND_PLANE]), pointer(u8, frame[THIRD_PLANE])
    prefetch_taps(frame, a, x, y, dx, dy, line, rows, offsets)
    for row in range(side):
        for tap in range(TAPS):
            tap_offsets(frame, x, y, dx, dy, line, rows, at(offsets, tap * MAX_LINE))
            x, y = x - dy, y + dx
        sums = at(logs, row * side)
        for column in range(side):
            sums[column] = tap_sum(a, at(offsets, column * TAPS))
        if not frame[HALVED]:
            for column in range(side):
                taps = at(offsets, column * TAPS)
                sums[column] = (77 * sums[column] + 150 * tap_sum(b, taps) + 29 * tap_sum(c, taps) + 128) >> 8
    black, gain = i32(frame[BLACK] * TAPS * TAPS), i32(frame[Y_GAIN])
    for i in range(side * side):
        logs[i] = min(max(shift_right(times(minus(i32(logs[i]), black), gain), 13), i32(0)), i32(255 * TAPS * TAPS))
    for i in range(side * side):
        logs[i] = LOG_Q10[u64(logs[i])]


@inline
def q16(pixels: float) -> int:
    return int(65536 * pixels) if abs(pixels) < 32768 else 0


@inline
def normalise(logs: I16, side: int, crop: U8) -> None:
    """Scale by the mean and spread of the middle quarter, which is face, so that backlight and skin tone drop out."""
    total = squares = 0
    for row in range(side // 4, side - side // 4):
        for column in range(side // 4, side - side // 4):
            value = logs[row * side + column]
            total += value
            squares += value * value
    count = (side - side // 4 * 2) ** 2
    spread = int(math.sqrt(squares * count - total * total)) // count
    mean, gain = total // count, (LEVELS_PER_SPREAD << 12) // (spread + MIN_SPREAD_Q10)
    for i in range(side * side):
        crop[i] = min(
            max(shift_right(plus(times(i32(logs[i]), gain), (128 << 12) - mean * gain), 12), i32(0)), i32(255)
        )


@inline
def cut_crop(frame: I64, window: F64, side: int, rough: int, crop: U8) -> None:
    """A window is its centre, then the vector from its left edge to its right, in pixels."""
    logs = scratch(i16, MAX_CELLS)
    log_crop(frame, window, side, rough, logs)
    normalise(logs, side, crop)


@export
def cut_crops(frame: I64, windows: F64, count: int, side: int, rough: int, crops: U8) -> int:
    """Fill `crops` (count, side, side) from `windows` (count, 4)."""
    for i in range(count):
        cut_crop(frame, at(windows, 4 * i), side, rough, at(crops, i * side * side))
    return 0
