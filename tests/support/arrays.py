"""Generated grids and masks for the kernels' tests."""

import numpy as np
from hypothesis import strategies as st

from edge.frame import Frame
from edge.kernels.grid import Grid

rngs = st.integers(0, 2**32).map(np.random.default_rng)


def noise(rng, *shape):
    """Bytes, a third of them at or next to the ends of their range."""
    values = rng.integers(0, 256, shape, dtype=np.uint8)
    return np.where(rng.random(shape) < 1 / 3, rng.choice(np.uint8([0, 1, 254, 255]), shape), values)


def grid_of(rgb):
    return Grid.of(Frame.from_rgb(np.asarray(rgb, np.uint8)))


def coloured(r, g, light):
    """RGB pixels with these chromaticities and this R+G+B."""
    return np.clip(np.rint(np.stack([r, g, 1 - r - g], axis=-1) * light), 0, 255).astype(np.uint8)
