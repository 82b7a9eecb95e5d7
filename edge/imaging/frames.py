"""Frames as Pillow images, for the page and for annotated clips."""

from PIL import Image

from edge.frame import Frame
from edge.kernels.grid import Grid


def to_image(frame: Frame, longest: int) -> Image.Image:
    """The frame in RGB as the tracker reads it, thinned by a whole step until no side is over `longest`."""
    step = min(-(-max(frame.width, frame.height) // longest), frame.width, frame.height)
    return Image.merge("RGB", [Image.fromarray(plane) for plane in Grid.of(frame, step).rgb])
