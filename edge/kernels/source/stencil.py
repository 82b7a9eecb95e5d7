"""Follows one blob between two looks of the network: matches its colours, then marks its skin within its outline."""

from edge.kernels.sizes import MARKED, OUTLINE, REACH, SPARE, STENCIL_MARGIN, TEXTURE
from edge.kernels.source.blobs import despeckle
from edge.kernels.source.chroma import classify
from edge.kernels.source.language import I16, I64, U8, at, export, gap, i32, inline, plus, shift_right, times, u8
from edge.kernels.source.window import (
    COLUMNS,
    HEIGHT,
    LEFT,
    ROWS,
    STEP,
    TOP,
    WIDTH,
    clear_off_frame,
    describe,
    read_window,
    within,
)

MAX_SHIFT = STENCIL_MARGIN - 1
SLIP_REACH = 4  # pairs of cells either way in which a move of the surroundings is looked for
UNEXPLAINED = 1 << 40
NOISE = 2  # levels added to the texture, so that a plain wall does not seem to slip
DARK = 24  # levels added to each of the template's, so that noise near black is not taken for change


@inline
def difference(template: U8, rgb: U8, outline: U8, first: int, cells: int, offset: int) -> int:
    """The sum of absolute differences in red and green over the outline. Blue is the noisiest, and adds little."""
    total = i32(0)
    for plane in range(2):
        a, b, weights = at(template, plane * cells + first), at(rgb, plane * cells + first + offset), at(outline, first)
        for i in range(cells - 2 * first):
            total = plus(total, u8(gap(a[i], b[i]) & weights[i]))
    return total


@inline
def mark(place: I64, rgb: U8, test: I16, offset: int, memory: U8, mask: U8) -> None:
    """Bergasa's classifier, on colours that lie `offset` cells on from the outline."""
    columns, cells = place[COLUMNS], place[COLUMNS] * place[ROWS]
    marked, first = at(memory, MARKED * cells), MAX_SHIFT * (columns + 1)
    classify(rgb, cells, test, marked)
    despeckle(marked, columns, place[ROWS], at(memory, SPARE * cells))
    source, reach, target = at(marked, first + offset), at(memory, REACH * cells + first), at(mask, first)
    for i in range(cells - 2 * first):
        target[i] = source[i] & reach[i]
    clear_off_frame(place, mask)


@export
def cut(place: I64, rgb: U8, test: I16, memory: U8, mask: U8, shape: I64) -> int:
    """Keep `rgb` as the template and `mask` as the outline, and mark the skin. Returns the template's brightness."""
    columns, rows, cells = place[COLUMNS], place[ROWS], place[COLUMNS] * place[ROWS]
    outline, reach, total = at(memory, OUTLINE * cells), at(memory, REACH * cells), 0
    for i in range(3 * cells):
        memory[i] = rgb[i]
    for row in range(STENCIL_MARGIN, rows - STENCIL_MARGIN):
        for i in range(row * columns + STENCIL_MARGIN, (row + 1) * columns - STENCIL_MARGIN):
            if mask[i]:
                outline[i] = 255
                reach[i] = reach[i - 1] = reach[i + 1] = reach[i - columns] = reach[i + columns] = 1
                total += rgb[i] + rgb[cells + i] + 2 * DARK
    green, right, below, texture = (
        at(rgb, cells),
        at(rgb, cells + 1),
        at(rgb, cells + columns),
        at(memory, TEXTURE * cells),
    )
    for i in range(cells - columns):
        texture[i] = min(NOISE + max(gap(green[i], right[i]), gap(green[i], below[i])), 255)
    for i in range(cells):
        mask[i] = 0
    mark(place, rgb, test, 0, memory, mask)
    return total if describe(place, mask, shape) else 0


@export
def follow(frame: I64, place: I64, rgb: U8, test: I16, memory: U8, mask: U8, shape: I64) -> int:
    """Move `place` downhill to the best match, and mark the skin there. Returns the difference, or -1 for no skin."""
    columns, cells = place[COLUMNS], place[COLUMNS] * place[ROWS]
    outline, first = at(memory, OUTLINE * cells), STENCIL_MARGIN * (columns + 1)
    read_window(frame, place, rgb)
    x = y = 0
    least = difference(memory, rgb, outline, first, cells, 0)
    for _ in range(4 * MAX_SHIFT):
        from_x, from_y = x, y
        for way in range(4):
            to_x, to_y = from_x + (way == 0) - (way == 1), from_y + (way == 2) - (way == 3)
            if max(abs(to_x), abs(to_y)) <= MAX_SHIFT:
                found = difference(memory, rgb, outline, first, cells, to_y * columns + to_x)
                if found < least:
                    least, x, y = found, to_x, to_y
        if x == from_x and y == from_y:
            break
    place[LEFT] += x * place[STEP]
    place[TOP] += y * place[STEP]
    mark(place, rgb, test, y * columns + x, memory, mask)
    return least if describe(place, mask, shape) else -1


@inline
def on_frame(place: I64, left: int, top: int) -> tuple[int, int, int, int]:
    """The range of columns, and that of rows, that lie on the frame with the window's corner here."""
    first_column, end_column = within(left, place[STEP], place[COLUMNS], 0, place[WIDTH])
    first_row, end_row = within(top, place[STEP], place[ROWS], 0, place[HEIGHT])
    return first_column, end_column, first_row, end_row


@inline
def residual(place: I64, now: U8, memory: U8, corners: I64, x: int, y: int) -> int:
    """In Q8, how badly one move of (x, y) cells explains the blob's green, or that round it, whichever is worse."""
    columns, cells = place[COLUMNS], place[COLUMNS] * place[ROWS]
    a, b = on_frame(place, corners[0], corners[1]), on_frame(place, corners[2], corners[3])
    left, top = max(a[0], b[0] - x), max(a[2], b[2] - y)
    count, bottom = min(a[1], b[1] - x) - left, min(a[3], b[3] - y)
    if 4 * max(count, 0) * (bottom - top) < cells:
        return UNEXPLAINED
    change = texture = blob_change = blob_texture = i32(0)
    for pair in range((bottom - top + 1) >> 1):
        first = (top + 2 * pair) * columns + left
        before, after = at(memory, cells + first), at(now, first + y * columns + x)
        rough, reach = at(memory, TEXTURE * cells + first), at(memory, REACH * cells + first)
        for i in range(count):
            apart = gap(before[i], after[i])
            change, texture = plus(change, apart), plus(texture, rough[i])
            blob_change = plus(blob_change, times(apart, reach[i]))
            blob_texture = plus(blob_texture, times(rough[i], reach[i]))
    outside = 256 * (change - blob_change) // (texture - blob_texture + 1)
    return max(256 * blob_change // (blob_texture + 1), outside)


@inline
def relight(place: I64, rgb: U8, memory: U8, corners: I64, relit: U8) -> None:
    """The green, scaled until the blob is as bright as it was, so that a change of light is not taken for motion."""
    columns, cells = place[COLUMNS], place[COLUMNS] * place[ROWS]
    first, green = STENCIL_MARGIN * (columns + 1), at(rgb, cells)
    offset = (place[TOP] - corners[3]) // place[STEP] * columns + (place[LEFT] - corners[2]) // place[STEP]
    outline, then, now = at(memory, OUTLINE * cells + first), at(memory, cells + first), at(green, first + offset)
    before = after = i32(1)
    for i in range(cells - 2 * first if abs(offset) <= first else 0):
        before, after = plus(before, u8(then[i] & outline[i])), plus(after, u8(now[i] & outline[i]))
    gain = i32(min(256 * before // after, 1 << 16))
    for i in range(cells):
        relit[i] = min(shift_right(plus(times(gain, green[i]), 128), 8), i32(255))


@inline
def least_residual(place: I64, now: U8, memory: U8, corners: I64) -> int:
    least, best_x, best_y = UNEXPLAINED, 0, 0
    for fine in range(2):
        from_x, from_y, stride, reach = best_x, best_y, 2 - fine, 1 if fine else SLIP_REACH
        for row in range(-reach, reach + 1):
            for column in range(-reach, reach + 1):
                x, y = from_x + stride * column, from_y + stride * row
                found = residual(place, now, memory, corners, x, y)
                if found < least:
                    least, best_x, best_y = found, x, y
    return least


@export
def slip(place: I64, rgb: U8, memory: U8, corners: I64) -> int:
    """The least `residual` of any move, in the same light or another; 0 if too little of it is on the frame to tell.

    `corners` are the left and top at which the template was read, and those at which `rgb` was.
    """
    cells, least = place[COLUMNS] * place[ROWS], UNEXPLAINED
    relit = at(memory, SPARE * cells)
    relight(place, rgb, memory, corners, relit)
    for lighting in range(2):
        least = min(least, least_residual(place, relit if lighting else at(rgb, cells), memory, corners))
    return least if least < UNEXPLAINED else 0
