"""Clips a mask to the oval of a face."""

import math

from edge.kernels.source.language import F64, I64, U8, at, export, i32, inline, minus, plus, shift_right, times


@inline
def span(centre: float, reach: float, size: int) -> tuple[int, int]:
    return int(min(max(centre - reach, 0.0), size)), int(min(max(centre + reach + 1, 0.0), size))


@export
def clip(mask: U8, columns: int, rows: int, oval: F64, clipped: U8, sums: I64) -> int:
    """Write the part of `mask` inside the oval to `clipped`, and the sums of w, wx and wy over the oval and that part.

    `oval` is the centre, the vector from there to the right edge, and height over width, in cells. The weight w falls
    from 255 at the centre to 0 at the edge, so that a cell that crosses the edge does not jolt the centroid.
    """
    for i in range(rows * columns):
        clipped[i] = 0
    for i in range(6):
        sums[i] = 0
    squared = oval[2] * oval[2] + oval[3] * oval[3]
    if not 0.25 <= squared <= 1e6:
        return 0
    reach = math.sqrt(squared) * max(oval[4], 1.0)
    (left, right), (top, bottom) = span(oval[0], reach, columns), span(oval[1], reach, rows)
    along, aslant = 65536 * oval[2] / squared, 65536 * oval[3] / squared
    du, dv = i32(along), i32(-aslant / oval[4])
    for y in range(top, bottom):
        u = i32((left - oval[0]) * along + (y - oval[1]) * aslant)
        v = i32(((y - oval[1]) * along - (left - oval[0]) * aslant) / oval[4])
        source, target = at(mask, y * columns + left), at(clipped, y * columns + left)
        whole = whole_x = part = part_x = i32(0)
        for x in range(right - left):
            u8, v8 = shift_right(plus(u, times(du, x)), 8), shift_right(plus(v, times(dv, x)), 8)
            weight = max(minus(i32(255), shift_right(plus(times(u8, u8), times(v8, v8)), 8)), i32(0))
            kept = weight if source[x] else i32(0)
            target[x] = kept != 0
            whole, whole_x = plus(whole, weight), plus(whole_x, times(weight, x))
            part, part_x = plus(part, kept), plus(part_x, times(kept, x))
        add_row(sums, whole, whole_x, left, y)
        add_row(at(sums, 3), part, part_x, left, y)
    return 0


@inline
def add_row(sums: I64, weight: int, moment: int, left: int, y: int) -> None:
    sums[0] += weight
    sums[1] += moment + weight * left
    sums[2] += weight * y
