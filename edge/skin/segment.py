"""Skin masks of still pictures."""

from numbers import Real
from pathlib import Path

import numpy as np

from edge.errors import GreyPictureError, InputError
from edge.frame import Frame, Pixels
from edge.kernels.grid import Grid
from edge.skin.methods import Mask, load_method

GREY_TOLERANCE = 2  # levels between channels that compression can leave in a grey picture


def segment(
    image: Pixels | Frame, method: str = "auto", *, threshold: float | None = None, models: str | Path = ""
) -> Mask:
    """An H×W array that is True for skin. Threads may call this at once.

        mask = edge.segment(edge.read_picture("photo.jpg"))

    Parameters:
        image: an H×W×3 uint8 array in R, G, B order, or a `Frame`.
        method: "auto", "fixed", "zhang", "bergasa" or "uagm".
        threshold: the least probability that is skin, from 0 to 1, in place of the method's own choice.
        models: a folder of retrained models, read on first use. Empty for the built-in ones.
    """
    chosen = load_method(method, models)
    if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
        raise InputError(f"the threshold must be a number from 0 to 1, not {threshold!r}")
    frame = colour_frame(image)
    if is_blank(frame):
        return np.full((frame.height, frame.width), threshold == 0)
    return chosen.mask(frame) if threshold is None else chosen.probability(frame)[0] >= np.float32(threshold)


def colour_frame(image: Pixels | Frame) -> Frame:
    """The picture as an RGB frame."""
    if isinstance(image, np.ndarray) and image.ndim == 2:
        raise GreyPictureError
    frame = image if isinstance(image, Frame) else Frame.from_rgb(image)
    return frame if frame.matrix == "rgb" else Frame.from_rgb(Grid.of(frame).rgb.transpose(1, 2, 0))


def is_blank(frame: Frame) -> bool:
    """Whether it is one flat grey, which does show that there is no skin. Any other grey picture is refused."""
    sparse = [plane[:: frame.height // 16 + 1, :: frame.width // 16 + 1] for plane in frame.planes]
    if not (_is_grey(*sparse) and _is_grey(*frame.planes)):
        return False
    if np.ptp(frame.planes[1]) > GREY_TOLERANCE:
        raise GreyPictureError
    return True


def _is_grey(red: Pixels, green: Pixels, blue: Pixels) -> bool:
    return all((np.maximum(green, other) - np.minimum(green, other)).max() <= GREY_TOLERANCE for other in (red, blue))
