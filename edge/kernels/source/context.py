"""Either side of the context network: its input from a grid, and a rule for each patch from its output."""

from edge.kernels.sizes import (
    BRIGHTNESS,
    DIM,
    GREEN_OVER_BLUE,
    OUTPUT_UNIT,
    PATCH,
    PATCH_OUTPUTS,
    RED_OVER_GREEN,
    SCORE,
)
from edge.kernels.source.language import I32, U8, U32, at, export, f32, i32, inline, plus, scratch, shift_left, u32
from edge.kernels.source.reading import CHUNK

# The network was trained on inputs made with these.
RED_GAIN = 280  # of red against green; ratios far beyond those of skin are clipped
BLUE_GAIN = 220  # the same for green against blue
BRIGHTNESS_GAIN = 127  # of green against its mean, so that no ratio is clipped
DAMPING = 12  # levels added to a ratio's divisor, since near black a hue is noise


@inline
def contrast(a: int, b: int, gain: float) -> int:
    """128 + gain · (a − b) / (a + b) as a byte: much like log(a / b), and the same in any exposure."""
    x, y = f32(a), f32(b)
    level = f32(128.5) + f32(gain) * (x - y) / (x + y + f32(DAMPING))
    return i32(min(max(level, f32(0)), f32(255)))


@export
def network_input(rgb: U8, levels: U8, columns: int, rows: int, planes: U32) -> int:
    """Fill `planes` (rows/2, columns/2, 2, 2) with four bytes a cell.

    The bytes are red against green, green against blue, green against its mean, and Zhang's probability.
    """
    cells, words = rows * columns, scratch(u32, CHUNK)
    total = i32(0)
    for i in range(cells):
        total = plus(total, rgb[cells + i])
    mean = i32(total // cells)
    for row in range(rows):
        for start in range(0, columns, CHUNK):
            red, level = at(rgb, row * columns + start), at(levels, row * columns + start)
            green, blue, count = at(red, cells), at(red, 2 * cells), min(CHUNK, columns - start)
            for i in range(count):
                warm, yellow = contrast(red[i], green[i], RED_GAIN), contrast(green[i], blue[i], BLUE_GAIN)
                hues = plus(warm, shift_left(yellow, 8))
                rest = plus(contrast(green[i], mean, BRIGHTNESS_GAIN), shift_left(i32(level[i]), 8))
                words[i] = plus(hues, shift_left(rest, 16))
            target = at(planes, 2 * ((row >> 1) * columns + start + (row & 1)))
            for i in range(count >> 1):
                target[4 * i], target[4 * i + 1] = words[2 * i], words[2 * i + 1]
    return 0


@inline
def patch_sum(first: U8, columns: int) -> int:
    total = 0
    for y in range(PATCH):
        for x in range(PATCH):
            total += first[y * columns + x]
    return total


@export
def make_rules(rgb: U8, columns: int, rows: int, outputs: U8, rules: I32) -> int:
    """Fill `rules` (rows/PATCH, columns/PATCH, 4) with the weights of R, G and B and a bias, in Q16.

    The network gives the score of a patch's mean colour, and its slopes along three axes, relative to the brightness.
    """
    cells, area = rows * columns, PATCH * PATCH
    for row in range(rows // PATCH):
        for column in range(columns // PATCH):
            first, patch = at(rgb, PATCH * (row * columns + column)), row * (columns // PATCH) + column
            red, green = patch_sum(first, columns), patch_sum(at(first, cells), columns)
            blue = patch_sum(at(first, 2 * cells), columns)
            own, rule = at(outputs, patch * PATCH_OUTPUTS), at(rules, patch * 4)
            light, warm, yellow = own[BRIGHTNESS] - 128.0, own[RED_OVER_GREEN] - 128.0, own[GREEN_OVER_BLUE] - 128.0
            gain = 65536 / OUTPUT_UNIT / ((red + green + blue) / (3 * area) + DIM)
            rule[0] = gain * (0.6 * light + 4 * warm)
            rule[1] = gain * (light - 4 * warm + 4 * yellow)
            rule[2] = gain * (0.4 * light - 4 * yellow)
            at_mean = (rule[0] * red + rule[1] * green + rule[2] * blue) // area
            rule[3] = (own[SCORE] - 128) * (65536 // OUTPUT_UNIT) - at_mean
    return 0
