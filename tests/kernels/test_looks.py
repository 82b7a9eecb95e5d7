import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import SkintrackError
from edge.kernels.looks import blend, looks_of, similarity
from tests.support.arrays import rngs


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@given(rngs, st.integers(0, 33), st.floats(0, 1))
def test_similarity_and_blend_match_numpy(rng, count, share):
    views = rng.standard_normal((count, 64), np.float32) * 50
    old, new = rng.standard_normal((2, 64), np.float32)
    mean = unit(unit(old) + (unit(new) - unit(old)) * share)
    found = similarity(b"".join(map(looks_of, views)), blend(looks_of(old), looks_of(new), share))
    assert found == pytest.approx(max(unit(views) @ mean, default=-1), abs=3e-4)


def test_outputs_of_zero_are_like_nothing():
    blank = looks_of(np.zeros(64, np.float32))
    assert similarity(blank, blank) == 0


def test_looks_of_another_size_are_refused():
    for call in lambda: looks_of(np.ones(63, np.float32)), lambda: similarity(b"", b"1"), lambda: blend(b"", b"", 0):
        with pytest.raises(SkintrackError):
            call()
