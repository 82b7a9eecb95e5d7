"""Connected patches of a 0/1 mask, 8-connected, found as runs along the rows."""

from edge.kernels.source.language import (
    I32,
    I64,
    U8,
    at,
    export,
    i32,
    inline,
    load_word,
    scratch,
    trailing_zeros,
    u8,
    u64,
)

# The fields of a run. It covers START up to, not including, END. ROOT is the first run of its blob, and that run's
# SLOT holds first the blob's area and then its rank.
ROW, START, END, ROOT, SLOT, RUN_SIZE = range(6)
# The fields of a blob, in cells: the sums of 1, x, y, x², xy and y², its box (ends excluded) and its first run.
AREA, X, Y, XX, XY, YY, LEFT, TOP, RIGHT, BOTTOM, FIRST_RUN, BLOB_SIZE = range(12)
UNRANKED = -1
PIECE = 512  # cells of a row whose edges are marked at a time, on the stack
PADDED_PIECE = PIECE + 8  # edges are read eight at a time


@export
def despeckle(mask: U8, columns: int, rows: int, spare: U8) -> int:
    """Give each cell the value of most of its 3×3 neighbourhood. The edge repeats. `spare` is as large as `mask`."""
    cells = rows * columns
    if columns < 2 or rows < 2:
        return 0
    for i in range(1, cells - 1):
        spare[i] = mask[i - 1] + mask[i] + mask[i + 1]
    for row in range(rows):
        first, last = row * columns, row * columns + columns - 1
        spare[first], spare[last] = 2 * mask[first] + mask[first + 1], 2 * mask[last] + mask[last - 1]
    vote(spare, spare, at(spare, columns), columns, mask)
    vote(spare, at(spare, columns), at(spare, 2 * columns), cells - 2 * columns, at(mask, columns))
    bottom = at(spare, cells - columns)
    vote(at(bottom, -columns), bottom, bottom, columns, at(mask, cells - columns))
    return 0


@inline
def vote(above: U8, level: U8, below: U8, count: int, mask: U8) -> None:
    for i in range(count):
        mask[i] = u8(above[i] + level[i] + below[i]) >= u8(5)


@inline
def read_runs(line: U8, row: int, columns: int, runs: I32, count: int) -> int:
    """Append the row's runs. Edges are marked with vectors and then skipped to, eight cells at a time."""
    edges = scratch(u8, PADDED_PIECE)
    inside = 0
    for start in range(0, columns, PIECE):
        piece, length = at(line, start), min(PIECE, columns - start)
        edges[0] = (piece[0] != 0) ^ inside
        for i in range(length - 1):
            edges[i + 1] = (piece[i + 1] != 0) ^ (piece[i] != 0)
        for i in range(8):
            edges[length + i] = 0
        for offset in range(0, length, 8):
            word = load_word(at(edges, offset))
            while word:
                runs[count * RUN_SIZE + START + inside] = start + offset + (trailing_zeros(word) >> 3)
                runs[count * RUN_SIZE + ROW] = row
                count += inside
                inside ^= 1
                word &= word - u64(1)
    if inside:
        runs[count * RUN_SIZE + END] = columns
    return count + inside


@inline
def root_of(runs: I32, run: int) -> int:
    while runs[run * RUN_SIZE + ROOT] != run:
        grandparent = runs[runs[run * RUN_SIZE + ROOT] * RUN_SIZE + ROOT]
        runs[run * RUN_SIZE + ROOT] = grandparent
        run = grandparent
    return run


@inline
def join_rows(runs: I32, above: int, first: int, count: int) -> None:
    """Join the runs from `first` on to those of the row before, which begin at `above`."""
    for run in range(first, count):
        own, root = at(runs, run * RUN_SIZE), run
        own[ROOT] = run
        while above < first and runs[above * RUN_SIZE + END] < own[START]:
            above += 1
        other = above
        while other < first and runs[other * RUN_SIZE + START] <= own[END]:
            met = root_of(runs, other)
            runs[max(met, root) * RUN_SIZE + ROOT] = root = min(met, root)
            other += 1


@export
def label(mask: U8, columns: int, rows: int, runs: I32) -> int:
    """Fill `runs`, which has room for rows·⌈columns/2⌉, and return their number."""
    above = count = 0
    for row in range(rows):
        first = count
        count = read_runs(at(mask, row * columns), row, columns, runs, count)
        join_rows(runs, above, first, count)
        above = first
    for run in range(count):  # a run's parent comes before it, so one pass reaches every root
        own = at(runs, run * RUN_SIZE)
        own[ROOT] = runs[own[ROOT] * RUN_SIZE + ROOT]
    return count


@inline
def rank(runs: I32, count: int, min_area: int, max_count: int, blobs: I64) -> int:
    """List the largest blobs' areas and first runs, the earlier first among equals, and mark each root's rank."""
    for run in range(count):
        own = at(runs, run * RUN_SIZE)
        own[SLOT] = 0
        runs[own[ROOT] * RUN_SIZE + SLOT] += own[END] - own[START]
    found = 0
    for run in range(count):
        area, place = runs[run * RUN_SIZE + SLOT], found
        runs[run * RUN_SIZE + SLOT] = UNRANKED
        if area >= min_area:
            while place and blobs[(place - 1) * BLOB_SIZE + AREA] < area:
                place -= 1
                if place + 1 < max_count:
                    blobs[(place + 1) * BLOB_SIZE + AREA] = blobs[place * BLOB_SIZE + AREA]
                    blobs[(place + 1) * BLOB_SIZE + FIRST_RUN] = blobs[place * BLOB_SIZE + FIRST_RUN]
            if place < max_count:
                blobs[place * BLOB_SIZE + AREA], blobs[place * BLOB_SIZE + FIRST_RUN] = area, run
                found = min(found + 1, max_count)
    for place in range(found):
        runs[blobs[place * BLOB_SIZE + FIRST_RUN] * RUN_SIZE + SLOT] = place
    return found


@inline
def add_run(run: I32, blob: I64) -> None:
    """To the blob's moments and box, but not its area. Runs come from the top down."""
    y, start, end = run[ROW], run[START], run[END]
    length = end - start
    xs = (start + end - 1) * length >> 1
    blob[X] += xs
    blob[Y] += y * length
    blob[XX] += length * start * (end - 1) + (length - 1) * length * (2 * length - 1) // 6
    blob[XY] += y * xs
    blob[YY] += y * y * length
    blob[LEFT], blob[RIGHT], blob[BOTTOM] = min(blob[LEFT], start), max(blob[RIGHT], end), y + 1


@export
def measure(runs: I32, count: int, min_area: int, max_count: int, blobs: I64) -> int:
    """Fill `blobs` with the `max_count` largest of at least `min_area` (1 or more) cells, and return their number."""
    found = rank(runs, count, min_area, max_count, blobs)
    for place in range(found):
        blob = at(blobs, place * BLOB_SIZE)
        first = at(runs, blob[FIRST_RUN] * RUN_SIZE)
        blob[X] = blob[Y] = blob[XX] = blob[XY] = blob[YY] = 0
        blob[LEFT], blob[TOP], blob[RIGHT] = first[START], first[ROW], first[END]
    for run in range(count):
        own = at(runs, run * RUN_SIZE)
        place = runs[own[ROOT] * RUN_SIZE + SLOT]
        if place != UNRANKED:
            add_run(own, at(blobs, place * BLOB_SIZE))
    return found


@inline
def fill(run: I32, columns: int, value: int, mask: U8) -> None:
    line = at(mask, run[ROW] * columns)
    for x in range(run[START], run[END]):
        line[x] = value


@export
def paint(runs: I32, count: int, first_run: int, columns: int, mask: U8) -> int:
    """Set the cells of the blob that begins with `first_run`."""
    for run in range(first_run, count):
        if runs[run * RUN_SIZE + ROOT] == first_run:
            fill(at(runs, run * RUN_SIZE), columns, 1, mask)
    return 0


@export
def keep_touching(runs: I32, count: int, seeds: U8, columns: int, mask: U8) -> int:
    """Clear every blob that has no cell in `seeds`."""
    for run in range(count):
        own, touched = at(runs, run * RUN_SIZE), u8(0)
        line = at(seeds, own[ROW] * columns)
        for x in range(own[START], own[END]):
            touched = u8(touched | line[x])
        own[SLOT] = 0
        runs[own[ROOT] * RUN_SIZE + SLOT] |= i32(touched)
    for run in range(count):
        if not runs[runs[run * RUN_SIZE + ROOT] * RUN_SIZE + SLOT]:
            fill(at(runs, run * RUN_SIZE), columns, 0, mask)
    return 0
