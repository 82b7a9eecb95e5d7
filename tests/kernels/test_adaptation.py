import itertools

import numpy as np
import pytest

from edge import SkintrackError
from edge.kernels.adaptation import predict
from edge.kernels.chroma import Gaussian

MIXES = np.array([(a, b, 20 - a - b) for a, b in itertools.product(range(21), repeat=2) if a + b <= 20]) / 20


def model_from(rng):
    root = np.diag([0.02, 0.008]) + rng.normal(0, 0.002, (2, 2))
    (rr, rg), (_, gg) = root @ root.T
    return Gaussian(*rng.normal((0.42, 0.31), 0.004), rr, rg, gg)


def log_likelihood(r, g, rr, rg, gg, seen):
    """Eq. 26, for one pixel."""
    r, g, determinant = seen.r - r, seen.g - g, rr * gg - rg * rg
    trace = gg * (seen.rr + r * r) - 2 * rg * (seen.rg + r * g) + rr * (seen.gg + g * g)
    return -(np.log(determinant) + trace / determinant) / 2


def test_the_mix_is_as_likely_as_the_best_on_a_fine_grid():
    rng, gaps = np.random.default_rng(0), []
    for _ in range(200):
        *past, seen = (model_from(rng) for _ in range(4))
        mixed, found = (MIXES @ np.array(past)).T, predict(past, seen)
        gaps.append(log_likelihood(*mixed[:2, :, None], *mixed[2:, None, :], seen).max() - log_likelihood(*found, seen))
        assert (np.min(past, axis=0) - 1e-12 <= found).all()
        assert (found <= np.max(past, axis=0) + 1e-12).all()
    assert max(gaps) < 0.005


def test_equal_past_models_are_not_singular():
    model = Gaussian(0.4, 0.3, 4e-4, -1e-4, 1e-4)
    assert predict([model] * 3, Gaussian(0.5, 0.2, 1e-3, 0, 1e-3)) == pytest.approx(model)


@pytest.mark.parametrize("count", [0, 9])
def test_too_few_or_too_many_models_are_refused(count):
    model = Gaussian(0.4, 0.3, 4e-4, -1e-4, 1e-4)
    with pytest.raises(SkintrackError):
        predict([model] * count, model)
