"""What a coarse grid shows at a glance: where something is new, how much of it each box holds, and how it is lit."""

from edge.kernels.sizes import ENTERED, MAX_GLANCE_SIDE, NEW
from edge.kernels.source.blobs import despeckle
from edge.kernels.source.language import (
    F64,
    I64,
    U8,
    at,
    export,
    gap,
    i16,
    i32,
    inline,
    minus,
    plus,
    scratch,
    times,
    u8,
)

MAX_CELLS = MAX_GLANCE_SIDE * MAX_GLANCE_SIDE
MAX_CORNERS = (MAX_GLANCE_SIDE + 1) * (MAX_GLANCE_SIDE + 1)
BOTH_PLANES = 2 * MAX_CELLS  # green, and then red less blue, which is smooth where green is all texture
BLUEST = 96  # levels of red less blue below 0 that the second plane holds
NOISE = 6  # levels by which a cell may lie outside the range of the nine that were round it
MIN_PANNED = 40  # a pan changes at least one cell in so many
MAX_PAN = 12  # cells to either side between two glances
MAX_TILT = 3  # cells up or down
MAX_GAP = 32  # levels; a cell that differs more counts no more against a pan

DARK = 16  # level that a cell must reach in some channel to be lit; a dark face in a dim room does
BLOWN = 250  # level in all three channels at which a cell is burnt out
GREY = 4  # the most by which R, G and B differ in a cell that has no colour
MAX_BLANK_STEP = 16  # levels between cells, with their noise, that a covered lens never passes


@inline
def keep_unexplained(now: U8, low: U8, high: U8, cells: int, count: int, marks: U8) -> None:
    """Keep the marks of those of `count` cells that lie outside their range in either plane."""
    warmth, low_warmth, high_warmth = at(now, cells), at(low, cells), at(high, cells)
    for i in range(count):
        outside = (now[i] < low[i]) | (now[i] > high[i]) | (warmth[i] < low_warmth[i]) | (warmth[i] > high_warmth[i])
        marks[i] = u8(marks[i] & outside)


@inline
def mismatch(green: U8, before: U8, marks: U8, columns: int, rows: int, right: int, down: int) -> int:
    """How badly a pan explains the marked cells of every fourth row."""
    total = i32(0)
    for band in range((rows - 2 * MAX_TILT + 3) // 4):
        first = (MAX_TILT + 4 * band) * columns + MAX_PAN
        a, b, counted = at(green, first), at(before, first + down * columns + right), at(marks, first)
        for i in range(columns - 2 * MAX_PAN):
            total = plus(total, u8(min(gap(a[i], b[i]), u8(MAX_GAP)) & minus(u8(0), counted[i])))
    return total


@inline
def find_pan(green: U8, before: U8, marks: U8, columns: int, rows: int) -> tuple[int, int]:
    """Where the room was, in cells from where it is."""
    every = scratch(u8, MAX_CELLS)
    least, right, down = mismatch(green, before, marks, columns, rows, 0, 0), 0, 0
    for y in range(1 - MAX_TILT, MAX_TILT, 2):
        for x in range(-MAX_PAN, MAX_PAN + 1):
            found = mismatch(green, before, marks, columns, rows, x, y)
            if found < least:
                least, right, down = found, x, y
    for y in range(-MAX_TILT, MAX_TILT + 1):
        found = mismatch(green, before, marks, columns, rows, right, y)
        if found < least:
            least, down = found, y
    # A hand that moves explains its own cells, and spoils the whole room. A pan spoils only the user, who stays.
    for i in range(columns * rows):
        every[i] = 1
    panned = mismatch(green, before, every, columns, rows, right, down)
    return (right, down) if 2 * panned < 3 * mismatch(green, before, every, columns, rows, 0, 0) else (0, 0)


@inline
def widen(low: U8, high: U8, leap: int, count: int, lower: U8, higher: U8) -> None:
    """Make each range take in those `leap` cells before and after it."""
    for i in range(min(leap, count)):
        last = count - 1 - i
        lower[i], higher[i], lower[last], higher[last] = low[i], high[i], low[last], high[last]
    for i in range(leap, count - leap):
        lower[i] = min(low[i - leap], low[i], low[i + leap])
    for i in range(leap, count - leap):
        higher[i] = max(high[i - leap], high[i], high[i + leap])


@inline
def remember(now: U8, columns: int, count: int, low: U8, high: U8) -> None:
    """The range of the nine cells round each, and NOISE. Rows run on into each other, which only widens a range."""
    lower, higher = scratch(u8, BOTH_PLANES), scratch(u8, BOTH_PLANES)
    for i in range(count):
        low[i], high[i] = minus(max(now[i], u8(NOISE)), NOISE), plus(min(now[i], u8(255 - NOISE)), NOISE)
    widen(low, high, 1, count, lower, higher)
    widen(lower, higher, columns, count, low, high)


@export
def notice(rgb: U8, columns: int, rows: int, fading: int, before: U8, low: U8, high: U8, news: U8) -> int:
    """Fade `news`, and raise it to NEW where the grid shows what has neither stayed in place nor moved with the room.

    What a pan brings into the frame is raised to ENTERED. Returns whether the room has moved.
    """
    cells, now, marks = columns * rows, scratch(u8, BOTH_PLANES), scratch(u8, MAX_CELLS)
    for i in range(cells):
        now[i], marks[i] = rgb[cells + i], 1
        now[cells + i] = min(max(plus(minus(i16(rgb[i]), rgb[2 * cells + i]), BLUEST), i16(0)), i16(255))
    keep_unexplained(now, low, high, cells, cells, marks)
    changed = i32(0)
    for i in range(cells):
        changed = plus(changed, marks[i])
    right, down = find_pan(now, before, marks, columns, rows) if changed * MIN_PANNED > cells else (0, 0)
    left, count = max(-right, 0), columns - abs(right)
    for row in range(max(-down, 0), min(rows - down, rows)):
        first = row * columns + left
        source = first + down * columns + right
        keep_unexplained(at(now, first), at(low, source), at(high, source), cells, count, at(marks, first))
    despeckle(marks, columns, rows, before)
    for i in range(cells):
        news[i], before[i] = max(minus(max(news[i], u8(fading)), fading), times(marks[i], ENTERED)), now[i]
    for row in range(max(-down, 0), min(rows - down, rows)):
        line, marked = at(news, row * columns + left), at(marks, row * columns + left)
        for i in range(count):
            line[i] = max(line[i], times(marked[i], NEW))
    remember(now, columns, 2 * cells, low, high)
    return (right != 0) | (down != 0)


@export
def box_means(values: U8, columns: int, rows: int, boxes: I64, count: int, means: F64) -> int:
    """The mean of `values` in each of `boxes` (count, 4): its left, top, right and bottom, with the ends excluded."""
    sums, line = scratch(i32, MAX_CORNERS), columns + 1
    for column in range(line):
        sums[column] = 0
    for row in range(rows):
        above, level, total = at(sums, row * line), at(sums, (row + 1) * line), i32(0)
        level[0] = 0
        for column in range(columns):
            total = plus(total, values[row * columns + column])
            level[column + 1] = plus(above[column + 1], total)
    for i in range(count):
        left, top, right, bottom = boxes[4 * i], boxes[4 * i + 1], boxes[4 * i + 2], boxes[4 * i + 3]
        upper, lower = at(sums, top * line), at(sums, bottom * line)
        means[i] = (lower[right] - lower[left] - upper[right] + upper[left]) / max((right - left) * (bottom - top), 1)
    return 0


@export
def survey(rgb: U8, columns: int, rows: int, counts: I64) -> int:
    """Count the cells that are lit, burnt out and coloured, and those whose green is unlike that two cells aslant."""
    cells = columns * rows
    green, blue = at(rgb, cells), at(rgb, 2 * cells)
    lit = blown = coloured = edges = i32(0)
    for i in range(cells):
        least, most = min(rgb[i], green[i], blue[i]), max(rgb[i], green[i], blue[i])
        lit, blown = plus(lit, most >= u8(DARK)), plus(blown, least >= u8(BLOWN))
        coloured = plus(coloured, minus(most, least) > u8(GREY))
    for row in range(rows - 2):
        upper, lower = at(green, row * columns), at(green, (row + 2) * columns + 2)
        for i in range(columns - 2):
            edges = plus(edges, gap(upper[i], lower[i]) > u8(MAX_BLANK_STEP))
    counts[0], counts[1], counts[2], counts[3] = lit, blown, coloured, edges
    return 0
