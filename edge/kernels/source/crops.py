"""Cuts small, upright, evenly lit squares of luma out of a frame, for the face check."""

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
    plus,
    pointer,
    prefetch,
    scratch,
    shift_right,
    times,
    u8,
    u64,
)
from edge.kernels.source.reading import BLACK, FIRST_PLANE, HALVED, HEIGHT, SECOND_PLANE, THIRD_PLANE, WIDTH, Y_GAIN

PREFETCHES = 4  # along each row of taps: one a cache line, for a face of the usual size
TAPS = 3  # each crop pixel is the sum of TAPS × TAPS frame pixels
MAX_OFFSETS = MAX_SIDE * TAPS * TAPS
MAX_CELLS = MAX_SIDE * MAX_SIDE
# ln(luma + 8) in Q10 for each sum. The 8 keeps noise near black from looking like contrast.
LOG_Q10 = np.round(1024 * np.log(np.arange(255 * TAPS * TAPS + 1) / TAPS**2 + 8)).astype(np.int16)
MIN_SPREAD_Q10 = 32
LEVELS_PER_SPREAD = 32


@inline
def tap_offsets(frame: I64, x: int, y: int, dx: int, dy: int, count: int, offsets: I32) -> None:
    """Where `count` taps lie in a plane, from (x, y) in steps of (dx, dy), Q16. Outside the frame its edge repeats."""
    right, bottom = i32(frame[WIDTH] - 1), i32(frame[HEIGHT] - 1)
    row_stride, column_stride = frame[FIRST_PLANE + 1], frame[FIRST_PLANE + 2]
    x, y = i32(x), i32(y)
    for i in range(count):
        column, row = min(max(shift_right(x, 16), i32(0)), right), min(max(shift_right(y, 16), i32(0)), bottom)
        offsets[i] = plus(times(row, row_stride), times(column, column_stride))
        x, y = plus(x, dx), plus(y, dy)


@inline
def prefetch_taps(frame: I64, plane: U8, x: int, y: int, dx: int, dy: int, line: int, offsets: I32) -> None:
    """A new frame is in no cache, and waiting for each row in turn takes longer than all the sums."""
    leap = line // (PREFETCHES - 1)
    for _ in range(line):
        tap_offsets(frame, x, y, dx * leap, dy * leap, PREFETCHES, offsets)
        for i in range(PREFETCHES):
            prefetch(at(plane, offsets[i]))
        x, y = x - dy, y + dx


@inline
def tap_sum(plane: U8, offsets: I32, line: int) -> int:
    total = 0
    for down in range(TAPS):
        for across in range(TAPS):
            total += plane[offsets[down * line + across]]
    return total


@inline
def log_crop(frame: I64, window: F64, side: int, logs: I16) -> None:
    """Log luma in Q10."""
    line, offsets = side * TAPS, scratch(i32, MAX_OFFSETS)
    dx, dy = q16(window[2]) // line, q16(window[3]) // line
    x = q16(window[0]) + (1 << 15) - (dx - dy) * (line - 1) // 2
    y = q16(window[1]) + (1 << 15) - (dy + dx) * (line - 1) // 2
    a, b, c = pointer(u8, frame[FIRST_PLANE]), pointer(u8, frame[SECOND_PLANE]), pointer(u8, frame[THIRD_PLANE])
    black, gain, halved = frame[BLACK] * TAPS * TAPS, frame[Y_GAIN], frame[HALVED]
    prefetch_taps(frame, a, x, y, dx, dy, line, offsets)
    for row in range(side):
        for tap in range(TAPS):
            tap_offsets(frame, x, y, dx, dy, line, at(offsets, tap * line))
            x, y = x - dy, y + dx
        for column in range(side):
            taps = at(offsets, column * TAPS)
            total = tap_sum(a, taps, line)
            if not halved:
                total = (77 * total + 150 * tap_sum(b, taps, line) + 29 * tap_sum(c, taps, line) + 128) >> 8
            logs[row * side + column] = LOG_Q10[u64(min(max((total - black) * gain >> 13, 0), 255 * TAPS * TAPS))]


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
def cut_crop(frame: I64, window: F64, side: int, crop: U8) -> None:
    """A window is its centre, then the vector from its left edge to its right, in pixels."""
    logs = scratch(i16, MAX_CELLS)
    log_crop(frame, window, side, logs)
    normalise(logs, side, crop)


@export
def cut_crops(frame: I64, windows: F64, count: int, side: int, crops: U8) -> int:
    """Fill `crops` (count, side, side) from `windows` (count, 4)."""
    for i in range(count):
        if side == 24:  # the finder's size, compiled on its own
            cut_crop(frame, at(windows, 4 * i), 24, at(crops, i * side * side))
        else:
            cut_crop(frame, at(windows, 4 * i), side, at(crops, i * side * side))
    return 0
