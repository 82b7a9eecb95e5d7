"""Reads a frame where it lies, at any strides, as rows of full-range R, G and B."""

from edge.kernels.source.language import (
    I64,
    U8,
    at,
    export,
    high_product,
    i16,
    inline,
    minus,
    plus,
    pointer,
    prefetch,
    scratch,
    shift_left,
    shift_right,
    u8,
)

# The fields of `Frame.layout`. Each plane has an address, a row stride and a column stride.
WIDTH, HEIGHT, HALVED = range(3)
FIRST_PLANE, SECOND_PLANE, THIRD_PLANE = range(3, 12, 3)
ADDRESS, ROW_STRIDE, COLUMN_STRIDE = range(3)
BLACK, Y_GAIN, V_RED, U_GREEN, V_GREEN, U_BLUE = range(12, 18)
CHUNK = 256  # pixels converted at a time, in stack buffers that stay in the cache
CACHE_LINE = 64  # bytes


@inline
def copy_every(source: U8, stride: int, count: int, target: U8) -> None:
    for i in range(count):
        target[i] = source[i * stride]


@inline
def gather(source: U8, stride: int, count: int, target: U8) -> None:
    """Copy every `stride`-th byte. Only a stride known when compiling vectorises, so the usual ones are spelt out."""
    if stride == 1:
        copy_every(source, 1, count, target)
    elif stride == 2:
        copy_every(source, 2, count, target)
    elif stride == 3:
        copy_every(source, 3, count, target)
    elif stride == 4:
        copy_every(source, 4, count, target)
    else:
        copy_every(source, stride, count, target)


@inline
def read_plane(plane: I64, halved: int, x: int, y: int, step: int, count: int, target: U8) -> None:
    """The plane's values under the pixels (x, y), (x + step, y) and so on."""
    row = pointer(u8, plane[ADDRESS] + (y >> halved) * plane[ROW_STRIDE])
    # The processor does not foresee rows that are skipped to, and a fresh frame is in no cache.
    stride = plane[COLUMN_STRIDE] * step >> halved
    ahead = at(row, (x >> halved) * plane[COLUMN_STRIDE] + 2 * (step >> halved) * plane[ROW_STRIDE])
    if step > 1 and 0 < stride <= CACHE_LINE:
        for line in range(stride * count // CACHE_LINE + 1):
            prefetch(at(ahead, line * CACHE_LINE))
    if step & halved:
        for i in range(count):
            target[i] = row[((x + i * step) >> 1) * plane[COLUMN_STRIDE]]
    else:
        gather(at(row, (x >> halved) * plane[COLUMN_STRIDE]), (step >> halved) * plane[COLUMN_STRIDE], count, target)


@inline
def to_byte(q4: int) -> int:
    return u8(min(max(shift_right(q4, 4), i16(0)), i16(255)))


@inline
def level_q7(value: int, zero: int) -> int:
    return shift_left(minus(i16(value), zero), 7)


@inline
def convert(frame: I64, ys: U8, us: U8, vs: U8, count: int, red: U8, green: U8, blue: U8) -> None:
    """YUV to RGB. Q7 levels times Q13 gains leave Q4 in the high half."""
    black, gain, v_red = i16(frame[BLACK]), i16(frame[Y_GAIN]), i16(frame[V_RED])
    u_green, v_green, u_blue = i16(frame[U_GREEN]), i16(frame[V_GREEN]), i16(frame[U_BLUE])
    for i in range(count):
        y = plus(high_product(level_q7(ys[i], black), gain), 9)  # half a level, and the floors' bias
        u, v = level_q7(us[i], 128), level_q7(vs[i], 128)
        red[i] = to_byte(plus(y, high_product(v, v_red)))
        green[i] = to_byte(plus(y, plus(high_product(u, u_green), high_product(v, v_green))))
        blue[i] = to_byte(plus(y, high_product(u, u_blue)))


@inline
def read_row(frame: I64, x: int, y: int, step: int, count: int, red: U8, cells: int) -> None:
    """The colours of up to CHUNK pixels, (x, y), (x + step, y) and so on, into three planes that lie `cells` apart."""
    ys, us, vs = scratch(u8, CHUNK), scratch(u8, CHUNK), scratch(u8, CHUNK)
    halved, green, blue = frame[HALVED], at(red, cells), at(red, 2 * cells)
    read_plane(at(frame, FIRST_PLANE), 0, x, y, step, count, ys if halved else red)
    read_plane(at(frame, SECOND_PLANE), halved, x, y, step, count, us if halved else green)
    read_plane(at(frame, THIRD_PLANE), halved, x, y, step, count, vs if halved else blue)
    if halved:
        convert(frame, ys, us, vs, count, red, green, blue)


@export
def read_grid(frame: I64, step: int, columns: int, rows: int, grid: U8) -> int:
    """Fill `grid` (3, rows, columns) with the R, G and B of every `step`-th pixel, starting at (step/2, step/2)."""
    for row in range(rows):
        for column in range(0, columns, CHUNK):
            x, y, count = column * step + step // 2, row * step + step // 2, min(CHUNK, columns - column)
            read_row(frame, x, y, step, count, at(grid, row * columns + column), rows * columns)
    return 0
