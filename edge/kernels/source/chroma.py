"""Per-pixel work in Bergasa's rg plane: histogram, moments and the Gaussian classifier."""

from edge.kernels.sizes import RG_BINS, RG_BITS
from edge.kernels.source.language import (
    I16,
    I32,
    I64,
    U8,
    at,
    dot,
    export,
    high_product,
    i16,
    i32,
    inline,
    minus,
    plus,
    scratch,
    shift_left,
    times,
    u8,
)
from edge.kernels.source.reading import CHUNK


@inline
def share(part: int, whole: int) -> int:
    """part / whole in Q10, rounded down and at most 1023. Long division vectorises; the instruction does not."""
    rest, quotient = i16(part), i16(0)
    for _ in range(RG_BITS):
        rest = plus(rest, rest)
        fits = rest >= whole
        rest = minus(rest, whole if fits else i16(0))
        quotient = plus(plus(quotient, quotient), fits)
    return quotient


@inline
def chromaticity(red: U8, plane: int, mask: U8, count: int, min_brightness: int, r: I16, g: I16, light: I16) -> None:
    """Eq. 1 in Q10, and R+G+B. All three are 0 for a cell outside the mask or below `min_brightness` (1 or more)."""
    green, blue = at(red, plane), at(red, 2 * plane)
    for i in range(count):
        total = plus(plus(i16(red[i]), green[i]), blue[i])
        used = (mask[i] != 0) & (total >= i16(min_brightness))
        r[i], g[i] = times(share(red[i], total), used), times(share(green[i], total), used)
        light[i] = times(total, used)


@export
def rg_histogram(grid: U8, mask: U8, cells: int, min_brightness: int, histogram: I32) -> int:
    """Eqs. 8 and 9: count the masked cells into `histogram` (RG_BINS of r, RG_BINS of g)."""
    r, g, light = scratch(i16, CHUNK), scratch(i16, CHUNK), scratch(i16, CHUNK)
    for i in range(RG_BINS * RG_BINS):
        histogram[i] = 0
    for start in range(0, cells, CHUNK):
        count = min(CHUNK, cells - start)
        if any_set(at(mask, start), count):
            chromaticity(at(grid, start), cells, at(mask, start), count, min_brightness, r, g, light)
            for i in range(count):
                if light[i]:
                    histogram[(r[i] * RG_BINS >> RG_BITS) * RG_BINS + (g[i] * RG_BINS >> RG_BITS)] += 1
    return 0


@inline
def any_set(mask: U8, count: int) -> bool:
    found = u8(0)
    for i in range(count):
        found = u8(found | mask[i])
    return bool(found != 0)


@export
def rg_moments(grid: U8, mask: U8, cells: int, min_brightness: int, sums: I64) -> int:
    """Over the masked cells, `sums` of 1, r, g, r², rg, g² (r and g in Q10) and R+G+B."""
    r, g, light, used = scratch(i16, CHUNK), scratch(i16, CHUNK), scratch(i16, CHUNK), scratch(i16, CHUNK)
    for i in range(7):
        sums[i] = 0
    for start in range(0, cells, CHUNK):
        count = min(CHUNK, cells - start)
        if any_set(at(mask, start), count):
            chromaticity(at(grid, start), cells, at(mask, start), count, min_brightness, r, g, light)
            for i in range(count):
                used[i] = light[i] != 0
            sums[0] += dot(used, used, count)
            sums[1] += dot(used, r, count)
            sums[2] += dot(used, g, count)
            sums[3] += dot(r, r, count)
            sums[4] += dot(r, g, count)
            sums[5] += dot(g, g, count)
            sums[6] += dot(used, light, count)
    return 0


@inline
def linear_form(r: int, g: int, b: int, red: int, green: int, blue: int) -> int:
    """(r·red + g·green + b·blue) / 512. The 1 offsets the three roundings down."""
    total = plus(high_product(shift_left(r, 7), red), high_product(shift_left(g, 7), green))
    return plus(plus(total, high_product(shift_left(b, 7), blue)), 1)


@export
def classify(grid: U8, cells: int, test: I16, mask: U8) -> int:
    """Eq. 22 against its threshold, with no division: u² + v² ≤ t² for three linear forms of R, G and B.

    `test` has the weights of u, the weights of v, the weight of R+G+B in t, and the least R+G+B. The weights of a
    form are not all of one sign, so u and v stay within int16 and the sum of their squares within int32.
    """
    green, blue = at(grid, cells), at(grid, 2 * cells)
    u_red, u_green, u_blue, v_red, v_green, v_blue = test[0], test[1], test[2], test[3], test[4], test[5]
    radius, min_brightness = test[6], test[7]
    for i in range(cells):
        r, g, b = i16(grid[i]), i16(green[i]), i16(blue[i])
        total = plus(plus(r, g), b)
        u, v = linear_form(r, g, b, u_red, u_green, u_blue), linear_form(r, g, b, v_red, v_green, v_blue)
        t = high_product(shift_left(total, 5), radius)
        mask[i] = (plus(times(i32(u), u), times(i32(v), v)) <= times(i32(t), t)) & (total >= min_brightness)
    return 0
