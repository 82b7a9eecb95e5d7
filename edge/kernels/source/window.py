"""Windows: lattices of cells that lie anywhere on a frame, even partly off it. Reads, paints and measures them."""

import math

from edge.kernels.sizes import MAX_WINDOW_SIDE
from edge.kernels.source import blobs
from edge.kernels.source.blobs import AREA, BLOB_SIZE, END, RUN_SIZE, START, XX, XY, YY, X, Y, add_run, read_runs
from edge.kernels.source.language import F64, I64, U8, at, export, f64, i32, i64, inline, scratch
from edge.kernels.source.reading import read_row

# The fields of a place: the window's corner and step in pixels, its size in cells, and the frame's in pixels.
LEFT, TOP, STEP, COLUMNS, ROWS, WIDTH, HEIGHT = range(7)
# The fields of a shape. The centroid is in tenths of a pixel, and the angle in tenths of a degree.
CENTRE_X, CENTRE_Y, PIXELS, BOX_X, BOX_Y, BOX_WIDTH, BOX_HEIGHT, ANGLE = range(8)
ROW_OF_RUNS = (MAX_WINDOW_SIDE // 2 + 1) * RUN_SIZE


@inline
def within(corner: int, step: int, cells: int, low: int, high: int) -> tuple[int, int]:
    """The first cell whose pixel is `low` or more, and the first whose pixel is `high` or more."""
    pixel = corner + step // 2
    return min(max((low - pixel + step - 1) // step, 0), cells), min(max((high - pixel + step - 1) // step, 0), cells)


@export
def read_window(frame: I64, place: I64, rgb: U8) -> int:
    """Fill `rgb` (3, rows, columns). Cells off the frame repeat the nearest that is on it."""
    step, columns, cells = place[STEP], place[COLUMNS], place[COLUMNS] * place[ROWS]
    first, end = within(place[LEFT], step, columns, 0, place[WIDTH])
    first = min(first, columns - 1)
    end = max(end, first + 1)
    x = min(max(place[LEFT] + step // 2 + first * step, 0), place[WIDTH] - 1)
    for row in range(place[ROWS]):
        y = min(max(place[TOP] + step // 2 + row * step, 0), place[HEIGHT] - 1)
        read_row(frame, x, y, step, end - first, at(rgb, row * columns + first), cells)
        if end - first < columns:
            for plane in range(3):
                line = at(rgb, plane * cells + row * columns)
                before, after = line[first], line[end - 1]
                for column in range(first):
                    line[column] = before
                for column in range(end, columns):
                    line[column] = after
    return 0


@export
def clear_off_frame(place: I64, mask: U8) -> int:
    columns = place[COLUMNS]
    left, right = within(place[LEFT], place[STEP], columns, 0, place[WIDTH])
    top, bottom = within(place[TOP], place[STEP], place[ROWS], 0, place[HEIGHT])
    for row in range(place[ROWS]):
        for column in range(left if top <= row < bottom else columns):
            mask[row * columns + column] = 0
        for column in range(right, columns):
            mask[row * columns + column] = 0
    return 0


@export
def stamp(source_place: I64, source: U8, place: I64, value: int, mask: U8) -> int:
    """Set `mask` to `value` under the cells that are set in another window's."""
    step, source_step, nearest = place[STEP], source_place[STEP], scratch(i32, MAX_WINDOW_SIDE)
    x, y = source_place[LEFT], source_place[TOP]
    left, right = within(place[LEFT], step, place[COLUMNS], x, x + source_step * source_place[COLUMNS])
    top, bottom = within(place[TOP], step, place[ROWS], y, y + source_step * source_place[ROWS])
    for column in range(left, right):
        nearest[column] = (place[LEFT] + step // 2 + column * step - x) // source_step
    for row in range(top, bottom):
        line = at(source, (place[TOP] + step // 2 + row * step - y) // source_step * source_place[COLUMNS])
        for column in range(left, right):
            if line[nearest[column]]:
                mask[row * place[COLUMNS] + column] = value
    return 0


@export
def paint_oval(place: I64, oval: F64, value: int, mask: U8) -> int:
    """Set `mask` to `value` within an oval: its centre, the vector to its right edge, and its height over its width."""
    step, squared = place[STEP], oval[2] * oval[2] + oval[3] * oval[3]
    along, aslant, squash = oval[2] / squared, oval[3] / squared, 1 / (oval[4] * oval[4])
    # The oval is a·x² + 2b·xy + c·y² ≤ 1, which each row meets between two roots.
    a, c = along * along + aslant * aslant * squash, aslant * aslant + along * along * squash
    b = along * aslant * (1 - squash)
    for row in range(place[ROWS]):
        y = place[TOP] + step // 2 + row * step - oval[1]
        discriminant = b * b * y * y - a * (c * y * y - 1)
        if discriminant > 0:
            middle, reach = oval[0] - b * y / a, math.sqrt(discriminant) / a
            low, high = math.ceil(middle - reach), math.ceil(middle + reach)
            left, right = within(place[LEFT], step, place[COLUMNS], low, high)
            for column in range(left, right):
                mask[row * place[COLUMNS] + column] = value
    return 0


@inline
def degrees(y: float, x: float) -> float:
    """atan2 in degrees, to within 0.01, by the series of the angle halved four times."""
    if y == 0:
        return 180.0 if x < 0 else 0.0
    for _ in range(4):
        x += math.sqrt(x * x + y * y)
    t = y / x
    return 16 * (t - t**3 / 3 + t**5 / 5) * (180 / math.pi)


@export
def describe(place: I64, mask: U8, shape: I64) -> int:
    """Fill `shape` for all the cells that are set in `mask`, unless there is none, and return their number."""
    blob, runs, step = scratch(i64, BLOB_SIZE), scratch(i32, ROW_OF_RUNS), place[STEP]
    for field in range(BLOB_SIZE):
        blob[field] = 0
    blob[blobs.LEFT] = place[COLUMNS]
    for row in range(place[ROWS]):
        if not blob[AREA]:
            blob[blobs.TOP] = row
        for index in range(read_runs(at(mask, row * place[COLUMNS]), row, place[COLUMNS], runs, 0)):
            run = at(runs, index * RUN_SIZE)
            blob[AREA] += run[END] - run[START]
            add_run(run, blob)
    area = blob[AREA]
    if area:
        shape[CENTRE_X] = (20 * step * blob[X] + area) // (2 * area) + 10 * (place[LEFT] + step // 2)
        shape[CENTRE_Y] = (20 * step * blob[Y] + area) // (2 * area) + 10 * (place[TOP] + step // 2)
        shape[PIXELS] = area * step * step
        shape[BOX_X] = max(place[LEFT] + blob[blobs.LEFT] * step, 0)
        shape[BOX_Y] = max(place[TOP] + blob[blobs.TOP] * step, 0)
        shape[BOX_WIDTH] = min(place[LEFT] + blob[blobs.RIGHT] * step, place[WIDTH]) - shape[BOX_X]
        shape[BOX_HEIGHT] = min(place[TOP] + blob[blobs.BOTTOM] * step, place[HEIGHT]) - shape[BOX_Y]
        n, x, y = f64(area), f64(blob[X]), f64(blob[Y])
        doubled = degrees(2 * (n * blob[XY] - x * y), n * (blob[XX] - blob[YY]) - x * x + y * y)
        shape[ANGLE] = int(5 * doubled + 1000.5) - 1000
    return i64(area)
