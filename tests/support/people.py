"""Two real people in the drawn room: scikit-image's Eileen Collins and Matplotlib's Grace Hopper."""

from functools import cache
from typing import NamedTuple

import numpy as np
from matplotlib.cbook import get_sample_data
from PIL import Image, ImageChops, ImageDraw, ImageFilter
from skimage.data import astronaut

from edge.sources.scene import Scene


class Photo(NamedTuple):
    who: str
    x: float = 160
    y: float = 110
    width: int = 80


COLLINS, HOPPER = Photo("collins"), Photo("hopper")


@cache
def cutout(who, width):
    """The head and shoulders, four face widths square, with the face's centre 1.5 widths from the top."""
    if who == "collins":
        picture, x, y, size = Image.fromarray(astronaut()), 224, 123, 90
    else:
        picture, x, y, size = Image.open(get_sample_data("grace_hopper.jpg")), 266, 235, 180
    picture = picture.crop((x - 2 * size, y - 1.5 * size, x + 2 * size, y + 2.5 * size)).resize((4 * width,) * 2)
    outline = Image.new("L", picture.size)
    for box in (1.38, 0.55, 2.62, 2.25), (0.7, 2.1, 3.3, 5):
        ImageDraw.Draw(outline).ellipse([side * width for side in box], 255)
    picture.putalpha(outline.filter(ImageFilter.BoxBlur(1)))
    return picture


@cache
def room():
    return Image.fromarray(Scene(320, 240).rgb())


def picture(*people, pan=0):
    """Later people stand in front."""
    canvas = ImageChops.offset(room(), pan, 0)
    for who, x, y, width in people:
        canvas.paste(cutout(who, width), (round(x - 2 * width), round(y - 1.5 * width)), cutout(who, width))
    return np.array(canvas)
