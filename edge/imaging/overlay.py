"""A mask drawn over its photo."""

from PIL import Image, ImageChops, ImageFilter

from edge.frame import Pixels
from edge.skin.methods import Mask

MAX_SIDE = 1920  # pixels: a screen's width, and far quicker to save than a phone's whole photo
OUTLINE = (0, 220, 255)


def overlay(rgb: Pixels, mask: Mask) -> Image.Image:
    """Skin keeps its colour, with a line round it, and the rest is dimmed, so that every tone can be judged."""
    photo = Image.fromarray(rgb)
    photo.thumbnail((MAX_SIDE, MAX_SIDE))
    skin = Image.fromarray(mask).resize(photo.size).convert("L")
    picture = Image.composite(photo, photo.convert("L").point(lambda level: level // 2).convert("RGB"), skin)
    picture.paste(OUTLINE, mask=ImageChops.difference(skin.filter(ImageFilter.MaxFilter(3)), skin))
    return picture
