import cmath

import numpy as np
import pytest
from hypothesis import given

from edge.kernels.crops import FaceBox
from edge.kernels.grid import Grid
from edge.kernels.oval import HALF_WIDTH, HEIGHT_TO_WIDTH, Oval
from tests.support.arrays import rngs


@given(rngs)
def test_share_and_centroid_match_numpy(rng):
    grid = Grid(640, 480, 4)
    grid.mask[:] = (rng.random((15, 20)) < 0.7).repeat(8, axis=0).repeat(8, axis=1)
    face = FaceBox(complex(*rng.uniform(0, 480, 2)), cmath.rect(rng.uniform(100, 700), rng.uniform(-1, 1)))
    rows, columns = np.indices(grid.mask.shape)
    points = 4 * (columns + 1j * rows) + 2 + 2j
    z = (points - face.centre) / (HALF_WIDTH * face.across)
    weight = 1 - z.real**2 - (z.imag / HEIGHT_TO_WIDTH) ** 2
    whole, oval = np.maximum(weight, 0), Oval(grid)
    part = whole * grid.mask

    share, offset = oval.clip(face)
    assert share == pytest.approx(part.sum() / whole.sum(), abs=0.005)
    if share > 0.2:
        expected = np.average(points, weights=part) - np.average(points, weights=whole)
        assert offset == pytest.approx(expected / abs(face.across), abs=0.002)
    clear = np.abs(weight) > 0.02
    assert np.array_equal(oval.clipped[clear], part[clear] > 0)


@pytest.mark.parametrize("face", [FaceBox(-900 + 0j, 90 + 0j), FaceBox(50 + 50j, 0j), FaceBox(complex("nan"), 90 + 0j)])
def test_a_face_that_is_nowhere_has_no_skin(face):
    grid = Grid(160, 120)
    grid.mask[:] = 1
    assert Oval(grid).clip(face) == (0, 0)
