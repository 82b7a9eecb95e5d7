"""Vector quantisation of the rg histogram (Bergasa, sections 2.1 to 2.3). Positions are Q8 bins."""

from edge.kernels.sizes import MAX_CLASSES, RG_BINS
from edge.kernels.source.language import I32, I64, U8, at, export, i32, inline, scratch

DRAWS = 256  # the size of the training subset
SHUFFLE = 157  # odd and near DRAWS/φ, so successive draws lie far apart
MAX_ROUNDS = 10
SETTLED = 8  # Q8 bins
ALL_BINS = RG_BINS * RG_BINS
SUBSET_SIZE = 2 * DRAWS
CENTRES_SIZE = 2 * MAX_CLASSES


@inline
def bin_position(index: int) -> tuple[int, int]:
    return (index // RG_BINS << 8) + 128, (index % RG_BINS << 8) + 128


@inline
def winner(centres: I32, classes: int, r: int, g: int) -> tuple[int, int]:
    """Eqs. 11 and 14: the nearest centre, and its squared distance."""
    best, least = 0, 1 << 40
    for k in range(classes):
        distance = (centres[2 * k] - r) ** 2 + (centres[2 * k + 1] - g) ** 2
        if distance < least:
            best, least = k, distance
    return best, least


@export
def peaks(histogram: I32, classes: int, centres: I32) -> int:
    """Section 2.1: put `centres` (classes, 2) on the greatest bins. Returns how many could be placed.

    The K greatest bins are often one peak, so a bin's count is weighted by its distance from the centres so far.
    """
    for k in range(classes):
        most = 0
        for index in range(ALL_BINS):
            if histogram[index]:
                r, g = bin_position(index)
                weight = histogram[index] * (winner(centres, k, r, g)[1] >> 16)
                if weight > most:
                    most = weight
                    centres[2 * k], centres[2 * k + 1] = r, g
        if most == 0:
            return k
    return classes


@inline
def draw_subset(histogram: I32, subset: I32) -> None:
    """DRAWS positions at even quantiles of the histogram, shuffled: a random subset, but the same every time."""
    total = drawn = passed = 0
    for index in range(ALL_BINS):
        total += histogram[index]
    for index in range(ALL_BINS):
        passed += histogram[index]
        while (2 * drawn + 1) * total < 2 * DRAWS * passed:
            slot = drawn * SHUFFLE % DRAWS
            subset[2 * slot], subset[2 * slot + 1] = bin_position(index)
            drawn += 1


@export
def compete(histogram: I32, classes: int, centres: I32) -> int:
    """Eq. 13: move each draw's winner towards it, by a step that decays, until a round moves no centre."""
    subset, wins, before = scratch(i32, SUBSET_SIZE), scratch(i32, MAX_CLASSES), scratch(i32, CENTRES_SIZE)
    draw_subset(histogram, subset)
    for rounds in range(MAX_ROUNDS):
        for k in range(classes):
            wins[k] = wins[k] // 2 if rounds else 1  # halved, so that the first, misplaced draws fade
            before[2 * k], before[2 * k + 1] = centres[2 * k], centres[2 * k + 1]
        for i in range(DRAWS):
            k = winner(centres, classes, subset[2 * i], subset[2 * i + 1])[0]
            wins[k] += 1
            for axis in range(2):
                centres[2 * k + axis] += (2 * (subset[2 * i + axis] - centres[2 * k + axis]) + wins[k]) // (2 * wins[k])
        moved = 0
        for i in range(2 * classes):
            moved = max(moved, abs(centres[i] - before[i]))
        if moved < SETTLED:
            break
    return 0


@export
def partition(histogram: I32, classes: int, centres: I32, labels: U8, sums: I64) -> int:
    """Eq. 14: each filled bin's class in `labels`, and for each class the `sums` of 1, r, g, r², rg, g² in bins."""
    for i in range(6 * classes):
        sums[i] = 0
    for index in range(ALL_BINS):
        count = histogram[index]
        if count:
            r, g = bin_position(index)
            labels[index] = k = winner(centres, classes, r, g)[0]
            r, g, own = r >> 8, g >> 8, at(sums, 6 * k)
            own[0] += count
            own[1] += count * r
            own[2] += count * g
            own[3] += count * r * r
            own[4] += count * r * g
            own[5] += count * g * g
    return 0
