import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import InputError
from edge.kernels.probability import TABLE_SHAPE, ProbabilityMap
from edge.kernels.sizes import SPDH_BINS
from tests.support.arrays import grid_of, noise, rngs

sides = st.integers(1, 40)


def with_heights(heights):
    probabilities = ProbabilityMap(grid_of([[[0, 0, 0]]]), bytes(64**3))
    probabilities.heights[:] = heights
    return probabilities


@given(rngs, sides, sides)
def test_each_cell_gets_its_colours_level(rng, rows, columns):
    rgb, table = noise(rng, rows, columns, 3), rng.integers(0, 256, TABLE_SHAPE, np.uint8)
    levels = ProbabilityMap(grid_of(rgb), table.tobytes()).look_up()
    assert np.array_equal(levels, table[rgb[..., 0] >> 2, rgb[..., 1] >> 2, rgb[..., 2] >> 2])


@given(rngs, sides, sides, st.sampled_from([1, 2, 40, 200, 256]), st.sampled_from([1, 255]))
def test_the_histogram_is_counts_over_colour_spread_smoothed(rng, rows, columns, top, coarseness):
    rgb = noise(rng, rows, columns, 3) // coarseness
    probabilities = ProbabilityMap(grid_of(rgb), rng.integers(0, top, TABLE_SHAPE, np.uint8).tobytes())
    levels, colours = probabilities.look_up().ravel().astype(float), rgb.reshape(-1, 3)
    peak = probabilities.distribute()

    edges, counts = np.linspace(0, levels.max() + 1, SPDH_BINS + 1), np.zeros(SPDH_BINS)
    for x in range(SPDH_BINS):
        shares = np.clip(np.minimum(edges[x + 1], levels + 1) - np.maximum(edges[x], levels), 0, 1)
        if shares.any():
            squares = ((colours - np.average(colours, 0, shares)) ** 2).sum(axis=1)
            counts[x] = shares.sum() / max(np.sqrt(np.average(squares, weights=shares)), 1)
    assert peak == levels.max()
    assert probabilities.heights == pytest.approx(np.convolve(counts, np.ones(5) / 5, "same"))


def test_the_features_of_two_valleys_are_the_papers():
    heights = np.interp(range(SPDH_BINS), [0, 4, 16, 24, 40, 56, 63], [6, 10, 1, 4, 2, 5, 3])
    right, left = with_heights(heights).candidates()
    area = heights[40:].sum() / heights.sum()
    assert right == pytest.approx([40 / 64, 16 / 64, 0.5, 0.8, 0.4, 0.2, 0.5, 1.2, area, 24 / 64, 0.5, 0.8 / 3, 0.5])
    area = heights[16:].sum() / heights.sum()
    assert left == pytest.approx([16 / 64, 8 / 64, 0.4, 2.5, 0.25, 0.1, 0.4, 2.4, area, 16 / 64, 6, -2, 0.5])


@given(rngs, st.sampled_from([2, 4, 1000]))
def test_the_candidates_are_the_middles_of_all_valleys_from_the_right(rng, top):
    heights = rng.integers(0, top, SPDH_BINS)
    starts = np.flatnonzero(np.diff(heights, prepend=-1))
    flats = heights[starts]
    valleys = np.flatnonzero((flats[1:-1] < flats[:-2]) & (flats[1:-1] < flats[2:])) + 1
    features = with_heights(heights).candidates()
    assert (features[:, 0] * SPDH_BINS).tolist() == ((starts[valleys] + starts[valleys + 1] - 1) // 2)[::-1].tolist()
    assert np.isfinite(features).all()


@pytest.mark.parametrize(
    "heights", [np.zeros(SPDH_BINS), np.ones(SPDH_BINS), np.arange(SPDH_BINS), np.arange(SPDH_BINS)[::-1]]
)
def test_a_slope_or_a_plain_has_no_valley(heights):
    assert len(with_heights(heights).candidates()) == 0


@pytest.mark.parametrize(("right_end", "expected"), [(0, 48 - 9), (9, 48 - 16)])
def test_the_upper_limit_mirrors_the_right_hillside(right_end, expected):
    heights = np.interp(range(SPDH_BINS), [0, 20, 48, 62], [50, 0, 10, right_end])
    assert with_heights(heights).upper_limit() == expected / SPDH_BINS


def test_a_table_of_another_size_is_refused():
    with pytest.raises(InputError, match="262144 bytes"):
        ProbabilityMap(grid_of([[[0, 0, 0]]]), bytes(32**3))
