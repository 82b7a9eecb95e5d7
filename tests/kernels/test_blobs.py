import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import SkintrackError
from edge.kernels.blobs import Blobs
from edge.kernels.grid import Grid
from tests.support.arrays import rngs

shapes = st.tuples(st.integers(1, 24), st.integers(1, 40)) | st.tuples(st.integers(1, 3), st.integers(505, 530))


def labelled(mask):
    grid = Grid(*mask.shape[::-1])
    grid.mask[:] = mask
    blobs = Blobs(grid)
    blobs.label()
    return grid, blobs


def neighbourhoods(array):
    return np.lib.stride_tricks.sliding_window_view(np.pad(array, 1, "edge"), (3, 3))


def components(mask):
    """Masks, largest first. Each cell takes the least index around it until nothing changes."""
    labels, before = np.where(mask, np.arange(mask.size).reshape(mask.shape), mask.size), None
    while not np.array_equal(labels, before):
        labels, before = np.where(mask, neighbourhoods(labels).min(axis=(2, 3)), mask.size), labels
    return sorted((labels == label for label in np.unique(labels[mask])), key=lambda part: -part.sum())


@given(rngs, shapes, st.integers(0, 9), st.integers(1, 4))
def test_blobs_and_their_moments_match_numpy(rng, shape, most, min_area):
    mask, seeds = rng.random(shape) < rng.random(), np.uint8(rng.random(shape) < 0.05)
    grid, blobs = labelled(mask)
    parts = components(mask)
    expected = [part for part in parts if part.sum() >= min_area][:most]
    for blob, part in zip(blobs.largest(most, min_area), expected, strict=True):
        y, x = np.nonzero(part)
        assert blob[:6] == (len(x), x.sum(), y.sum(), x @ x, x @ y, y @ y)
        assert blob[6:10] == (x.min(), y.min(), x.max() + 1, y.max() + 1)
        assert np.array_equal(blobs.paint(blob), part)
    blobs.keep_touching(seeds)
    assert np.array_equal(grid.mask, sum((part for part in parts if seeds[part].any()), np.zeros(shape)))


@given(rngs, st.integers(2, 9), st.integers(2, 80))
def test_despeckling_is_a_majority_vote(rng, rows, columns):
    mask = rng.random((rows, columns)) < 0.5
    grid, blobs = labelled(mask)
    blobs.despeckle()
    assert np.array_equal(grid.mask, neighbourhoods(mask).sum(axis=(2, 3)) >= 5)


def test_the_most_runs_that_a_mask_can_have_fit():
    mask = np.zeros((301, 1025), bool)
    mask[:, ::2] = True
    assert [blob.area for blob in labelled(mask)[1].largest(3)] == [301] * 3


def test_a_4k_blob_does_not_overflow():
    (blob,) = labelled(np.ones((2304, 4096), bool))[1].largest(4)
    assert blob.xx == 2304 * sum(x * x for x in range(4096))


def test_wrong_arguments_are_refused():
    _, blobs = labelled(np.ones((4, 4), bool))
    for call in (lambda: blobs.largest(65), lambda: blobs.largest(1, 0), lambda: blobs.keep_touching(np.ones((4, 4)))):
        with pytest.raises(SkintrackError):
            call()
