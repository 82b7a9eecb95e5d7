import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import SkintrackError
from edge.kernels.clusters import compete, partition, peaks
from tests.support.arrays import rngs

POSITIONS = np.indices((50, 50)).reshape(2, -1).T * 256 + 128


def histogram_from(rng):
    counts = rng.integers(1, rng.choice([3, 1000, 40_000]), (50, 50)) * (rng.random((50, 50)) < rng.random() ** 3)
    counts[rng.integers(50), rng.choice([0, 49])] += 1
    return counts.astype(np.int32)


def distances(points, centres):
    return ((points[:, None] - np.int64(centres)) ** 2).sum(axis=2)


def kohonen(histogram, centres):
    quantiles = (2 * np.arange(256) + 1) * int(histogram.sum())
    subset = np.empty((256, 2), int)
    subset[np.arange(256) * 157 % 256] = POSITIONS[np.searchsorted(512 * histogram.cumsum(), quantiles, "right")]
    centres, wins = np.int64(centres), np.ones(len(centres), int)
    for _ in range(10):
        before = centres.copy()
        for point in subset:
            k = distances(point[None], centres).argmin()
            wins[k] += 1
            centres[k] += np.floor((point - centres[k]) / wins[k] + 0.5).astype(int)
        wins //= 2
        if np.abs(centres - before).max() < 8:
            break
    return centres


@given(rngs, st.integers(1, 8))
def test_each_stage_matches_numpy(rng, classes):
    histogram = histogram_from(rng)
    expected = [POSITIONS[histogram.argmax()]]
    while len(expected) < min(classes, np.count_nonzero(histogram)):
        expected.append(POSITIONS[(histogram.ravel() * distances(POSITIONS, expected).min(axis=1)).argmax()])
    start = peaks(histogram, classes)
    assert np.array_equal(start, expected)

    centres = compete(histogram, start)
    assert np.array_equal(centres, kohonen(histogram, start))

    labels, sums = partition(histogram, centres)
    nearest, filled, (r, g) = distances(POSITIONS, centres).argmin(axis=1), histogram.ravel() > 0, POSITIONS.T // 256
    assert np.array_equal(labels.ravel()[filled], nearest[filled])
    terms = np.stack([r**0, r, g, r * r, r * g, g * g]) * histogram.ravel()
    assert np.array_equal(sums, [terms[:, nearest == k].sum(axis=1) for k in range(len(centres))])


def test_wrong_arguments_are_refused():
    empty, centres = np.zeros((50, 50), np.int32), np.zeros((2, 2), np.int32)
    for call in (
        lambda: peaks(empty, 17),
        lambda: peaks(np.zeros((50, 50)), 2),
        lambda: compete(empty, centres),
        lambda: partition(empty.T, centres),
        lambda: partition(empty, np.zeros((2, 3), np.int32)),
    ):
        with pytest.raises(SkintrackError):
            call()
