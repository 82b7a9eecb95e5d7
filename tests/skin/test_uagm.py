import math

import numpy as np
import pytest
from hypothesis import given

from edge.kernels.blobs import Blobs
from edge.kernels.chroma import Gaussian
from edge.skin import uagm
from edge.skin.prior import load_prior
from tests.support.arrays import coloured, grid_of, rngs

COVARIANCE = [[2.5e-4, -6e-5], [-6e-5, 7e-5]]


def skin(rng, r=0.43, light=400, shape=(40, 40)):
    return coloured(*np.moveaxis(rng.multivariate_normal((r, 0.31), COVARIANCE, shape), -1, 0), light)


def fitted(rgb):
    grid = grid_of(rgb)
    return uagm.fit(grid, Blobs(grid), np.ones_like(grid.mask), load_prior()), grid


@pytest.mark.parametrize("light", [70, 200, 550])
def test_skin_of_any_lightness_is_found_among_other_colours_with_no_parameter(light):
    rgb = np.zeros((60, 90, 3), np.uint8)
    rgb[:, :45], rgb[:, 45:], rgb[10:50, 20:60] = (
        (40, 90, 200),
        (30, 160, 60),
        skin(np.random.default_rng(0), light=light),
    )
    model, grid = fitted(rgb)
    assert model.gaussian[:2] == pytest.approx((0.43, 0.31), abs=0.004)
    model.mark(grid)
    assert grid.mask.sum() == grid.mask[10:50, 20:60].sum() > 0.9 * 1600


def test_only_the_connected_blob_is_fitted():
    rng, rgb = np.random.default_rng(0), np.full((50, 90, 3), (40, 90, 200), np.uint8)
    rgb[5:45, 5:45], rgb[5:35, 55:85] = skin(rng), skin(rng, r=0.45, shape=(30, 30))
    assert fitted(rgb)[0].gaussian.r == pytest.approx(0.43, abs=0.003)


@pytest.mark.parametrize("colour", [(0, 0, 0), (30, 60, 200), (20, 200, 40)])
def test_a_picture_with_nothing_like_skin_gives_no_model(colour):
    assert fitted(np.full((30, 30, 3), colour))[0] is None


def test_an_hour_of_refitting_neither_shrinks_nor_moves_the_model():
    rng = np.random.default_rng(0)
    grids = [grid_of(skin(rng)) for _ in range(97)]
    model, _ = fitted(skin(rng))
    for index in range(3600 * 30 // 6):  # the trackers learn from every sixth frame
        model.mark(grid := grids[index % 97])
        model.learn(grid, grid.mask)
    assert model.gaussian[:2] == pytest.approx((0.43, 0.31), abs=0.002)
    assert (model.gaussian.rr, model.gaussian.gg) == pytest.approx((2.5e-4, 7e-5), rel=0.15)


def test_the_model_follows_a_slow_change_of_light():
    rng = np.random.default_rng(0)
    model, _ = fitted(skin(rng))
    for r in np.linspace(0.43, 0.52, 60):
        model.mark(grid := grid_of(skin(rng, r)))
        assert grid.mask.mean() > 0.9
        model.learn(grid, grid.mask)


def test_the_threshold_is_where_the_density_equals_k_th_times_the_trace():
    gaussian = Gaussian(0.4, 0.3, 9e-4, -2e-4, 2e-4)
    radius = uagm.threshold_radius(gaussian, 4000)
    assert math.exp(-(radius**2) / 2) / (math.tau * math.sqrt(9e-4 * 2e-4 - 4e-8)) == pytest.approx(4000 * 11e-4)


@given(rngs)
def test_bounding_clips_the_eigenvalues_and_keeps_the_axes(rng):
    root = rng.normal(0, 10 ** rng.uniform(-4, -1), (2, 2))
    values, axes = np.linalg.eigh(covariance := root @ root.T)
    expected = axes @ np.diag(np.clip(values, uagm.MIN_SIGMA**2, uagm.MAX_SIGMA**2)) @ axes.T
    assert uagm.bounded(Gaussian(0.4, 0.3, *covariance.flat[[0, 1, 3]]))[2:] == pytest.approx(
        expected.flat[[0, 1, 3]], abs=1e-12
    )


@pytest.mark.parametrize("colour", [(192, 64, 0), (160, 96, 0), (255, 128, 0)])
def test_skin_with_its_blue_clipped_away_is_fitted(colour):
    model, grid = fitted(np.full((30, 30, 3), colour))
    model.mark(grid)
    assert grid.mask.all()
