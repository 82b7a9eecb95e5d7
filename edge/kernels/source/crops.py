"""Cuts small, upright, evenly lit squares of luma out of a frame, for the face check."""

import math

import numpy as np

from edge.kernels.source.language import I16, I64, U8, at, export, i16, i32, inline, pointer, scratch, u8
from edge.kernels.source.reading import BLACK, FIRST_PLANE, HALVED, HEIGHT, SECOND_PLANE, THIRD_PLANE, WIDTH, Y_GAIN

TAPS = 3  # each crop pixel is the sum of TAPS × TAPS frame pixels
MAX_SIDE = 48
MAX_TAPS, MAX_CELLS = MAX_SIDE * TAPS, MAX_SIDE * MAX_SIDE
# ln(luma + 8) in Q10 for each sum. The 8 keeps noise near black from looking like contrast.
LOG_Q10 = np.round(1024 * np.log(np.arange(255 * TAPS * TAPS + 1) / TAPS**2 + 8)).astype(np.int16)
LEAST_SPREAD_Q10 = 32
LEVELS_PER_SPREAD = 32


@inline
def tap_line(frame: I64, x: int, y: int, dx: int, dy: int, side: int, sums: I16) -> None:
    """Add one line of taps from (x, y) in steps of (dx, dy), all Q16. Outside the frame its edge repeats."""
    columns, rows = scratch(i32, MAX_TAPS), scratch(i32, MAX_TAPS)
    right, bottom = i32(frame[WIDTH] - 1), i32(frame[HEIGHT] - 1)
    first, second, third = at(frame, FIRST_PLANE), at(frame, SECOND_PLANE), at(frame, THIRD_PLANE)
    row_stride, column_stride = i32(first[1]), i32(first[2])
    for i in range(side * TAPS):
        columns[i] = min(max(i32(i32(x + i * dx) >> 16), i32(0)), right)
        rows[i] = min(max(i32(i32(y + i * dy) >> 16), i32(0)), bottom)
    for i in range(side * TAPS):
        columns[i] = i32(rows[i] * row_stride + columns[i] * column_stride)
    a, b, c = pointer(u8, first[0]), pointer(u8, second[0]), pointer(u8, third[0])
    for i in range(side):
        total = 0
        if frame[HALVED]:
            for tap in range(TAPS):
                total += a[columns[i * TAPS + tap]]
        else:
            for tap in range(TAPS):
                offset = columns[i * TAPS + tap]
                total += 77 * a[offset] + 150 * b[offset] + 29 * c[offset]
            total = (total + 128) >> 8
        sums[i] += total


@inline
def log_crop(frame: I64, window: I64, side: int, logs: I16) -> None:
    """Log luma (Q10) of a window: its centre, then the vector from its left edge to its right, in Q16 pixels."""
    dx, dy = window[2] // (side * TAPS), window[3] // (side * TAPS)
    x = window[0] + (1 << 15) - (dx - dy) * (side * TAPS - 1) // 2
    y = window[1] + (1 << 15) - (dy + dx) * (side * TAPS - 1) // 2
    for i in range(side * side):
        logs[i] = 0
    for line in range(side * TAPS):
        tap_line(frame, x - line * dy, y + line * dx, dx, dy, side, at(logs, line // TAPS * side))
    black, gain = frame[BLACK] * TAPS * TAPS, frame[Y_GAIN]
    for i in range(side * side):
        logs[i] = LOG_Q10[np.uint64(min(max((logs[i] - black) * gain >> 13, 0), 255 * TAPS * TAPS))]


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
    mean, gain = total // count, (LEVELS_PER_SPREAD << 12) // (spread + LEAST_SPREAD_Q10)
    for i in range(side * side):
        crop[i] = min(max(i32(i32(i32(logs[i] - mean) * gain + (128 << 12)) >> 12), i32(0)), i32(255))


@export
def cut_crops(frame: I64, windows: I64, count: int, side: int, crops: U8) -> int:
    """Fill `crops` (count, side, side) from `windows` (count, 4)."""
    logs = scratch(i16, MAX_CELLS)
    for i in range(count):
        log_crop(frame, at(windows, 4 * i), side, logs)
        normalise(logs, side, at(crops, i * side * side))
    return 0
