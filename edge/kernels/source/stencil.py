"""Follows one blob between two looks of the network: matches its colours, then marks its skin within its outline."""

from edge.kernels.sizes import STENCIL_MARGIN
from edge.kernels.source.blobs import despeckle
from edge.kernels.source.chroma import classify
from edge.kernels.source.language import I16, I64, U8, at, export, i32, inline, minus, plus, u8
from edge.kernels.source.window import COLUMNS, LEFT, ROWS, STEP, TOP, clear_off_frame, describe, read_window

# The planes of a stencil's memory. TEMPLATE is three; OUTLINE is 255 on the blob; REACH is 1 on it and next to it.
TEMPLATE, OUTLINE, REACH, MARKED, SPARE = 0, 3, 4, 5, 6
MAX_SHIFT = STENCIL_MARGIN - 1
DARK = 24  # levels added to each of the template's, so that noise near black is not taken for change


@inline
def difference(template: U8, rgb: U8, outline: U8, first: int, cells: int, offset: int) -> int:
    """The sum of absolute differences in red and green over the outline. Blue is the noisiest, and adds little."""
    total = i32(0)
    for plane in range(2):
        a, b, weights = at(template, plane * cells + first), at(rgb, plane * cells + first + offset), at(outline, first)
        for i in range(cells - 2 * first):
            total = plus(total, u8(minus(max(a[i], b[i]), min(a[i], b[i])) & weights[i]))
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
