import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import SkintrackError
from edge.kernels.chroma import Classifier, Gaussian, colour_of, rg_histogram
from tests.support.arrays import grid_of, noise, rngs


def rg_q10(rgb, mask, darkest):
    pixels = rgb[(mask > 0) & (rgb.sum(axis=2) >= darkest)].astype(int)
    total = pixels.sum(axis=1)
    return np.minimum(pixels[:, :2].T * 1024 // total, 1023), total


@given(rngs, st.integers(1, 600), st.integers(1, 400))
def test_histogram_and_moments_match_numpy(rng, width, darkest):
    rgb, mask = noise(rng, 5, width, 3), np.uint8(rng.random((5, width)) < rng.random())
    (r, g), total = rg_q10(rgb, mask, darkest)
    expected = np.bincount(r * 50 // 1024 * 50 + g * 50 // 1024, minlength=2500).reshape(50, 50)
    assert np.array_equal(rg_histogram(grid_of(rgb), mask, darkest), expected)

    colour = colour_of(grid_of(rgb), mask, darkest)
    if not len(total):
        assert colour is None
        return
    r, g = (r + 0.5) / 1024, (g + 0.5) / 1024
    assert (colour.cells, colour.light) == (len(total), pytest.approx(total.mean()))
    moments = r.mean(), g.mean(), r.var(), np.mean(r * g) - r.mean() * g.mean(), g.var()
    assert colour.gaussian == pytest.approx(moments, abs=1e-7)


def test_moments_do_not_overflow_on_a_large_saturated_picture():
    grid = grid_of(np.broadcast_to(np.uint8([255, 0, 0]), (2000, 2000, 3)))
    colour = colour_of(grid, np.ones((2000, 2000), np.uint8), 1)
    assert (colour.cells, colour.light) == (4_000_000, 255)
    assert colour.gaussian == pytest.approx((1, 0, 0, 0, 0), abs=1e-3)


@pytest.fixture(scope="module")
def every_colour():
    grid = grid_of(np.moveaxis(np.indices((256, 256, 256), np.uint8), 0, -1).reshape(4096, 4096, 3))
    total = grid.rgb.sum(axis=0, dtype=np.float32)
    return grid, total, grid.rgb[0] / np.maximum(total, 1), grid.rgb[1] / np.maximum(total, 1)


@pytest.mark.parametrize(
    ("gaussian", "radius"),
    [
        (Gaussian(0.43, 0.31, 4e-4, -9e-5, 6e-5), 3.0),
        (Gaussian(0.36, 0.33, 1.6e-5, 0.0, 1.6e-5), 2.5),
        (Gaussian(0.6, 0.3, 8.1e-4, -7.9e-4, 8.1e-4), 2.5),
        (Gaussian(0.02, 0.96, 1.6e-3, 0.0, 1.6e-3), 3.5),
    ],
)
def test_the_classifier_is_right_on_every_8_bit_colour(every_colour, gaussian, radius):
    grid, total, r, g = every_colour
    Classifier(gaussian, radius, 18).mark(grid)
    (a, b), (_, c) = np.linalg.inv([gaussian[2:4], gaussian[3:5]]).tolist()
    r, g = r - gaussian.r, g - gaussian.g
    distance = np.sqrt(np.maximum(a * r * r + 2 * b * r * g + c * g * g, 0)) / radius
    differs = (grid.mask == 1) != ((distance <= 1) & (total >= 18))
    # Rounding may move the boundary, by about one level of a channel.
    assert (np.abs(distance[differs] - 1) * total[differs] < 5).all()
    assert differs.sum() < 0.02 * grid.mask.sum()


def test_wrong_arguments_are_refused():
    grid = grid_of(np.zeros((4, 4, 3)))
    for function in (rg_histogram, colour_of):
        for mask in (np.zeros((4, 5), np.uint8), np.zeros((4, 4)), np.zeros((4, 8), np.uint8)[:, ::2]):
            with pytest.raises(SkintrackError):
                function(grid, mask, 18)
        with pytest.raises(SkintrackError):
            function(grid, grid.mask, 0)
    with pytest.raises(SkintrackError, match="not an ellipse"):
        Classifier(Gaussian(0.4, 0.3, 1e-4, 2e-4, 1e-4), 3, 18)
