"""Paints the demo scene's parts: a room, a head, a body and a hand.

A figure is drawn in face widths from the middle of the face, x to the right and y down. Its proportions and shading
are those of a real face, because the face check has learnt from photographs alone.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

Colour = tuple[float, float, float]
Box = tuple[float, float, float, float]  # left, top, right, bottom
Field = NDArray[np.floating[Any]]

HEAD: Box = (-0.75, -1.15, 0.75, 0.65)
BODY: Box = (-1.5, 0.0, 1.5, 4.5)
HAND: Box = (-0.7, -0.8, 0.5, 2.0)

_SKIN = np.array([(74, 48, 36), (124, 81, 56), (178, 124, 92), (220, 168, 138), (242, 203, 182)])
_HAIR = np.array([(16, 14, 14), (22, 18, 17), (36, 27, 23), (58, 41, 31), (92, 66, 44)])


class Canvas:
    """Soft shapes over a box, at `scale` pixels to the face width."""

    def __init__(self, box: Box, scale: int) -> None:
        left, top, right, bottom = box
        self.scale = scale
        self.x: Field = (np.arange(round((right - left) * scale), dtype=np.float32)[None] + 0.5) / scale + left
        self.y: Field = (np.arange(round((bottom - top) * scale), dtype=np.float32)[:, None] + 0.5) / scale + top
        self.side: Field = np.abs(self.x)  # shapes drawn on this axis come in mirrored pairs
        self.layers = np.zeros((4, self.y.size, self.x.size), np.float32)

    def glow(self, x: float, y: float, wide: float, tall: float) -> Field:
        """A pair of Gaussian spots at ±x."""
        across, down = np.minimum(((self.side - x) / wide) ** 2, 30), np.minimum(((self.y - y) / tall) ** 2, 30)
        spots: Field = np.exp(-across) * np.exp(-down)
        return spots

    def oval(self, x: float, y: float, wide: float, tall: float, blur: float = 0.0) -> Field:
        """A pair of ellipses at ±x."""
        radius = np.sqrt(((self.side - x) / wide) ** 2 + ((self.y - y) / tall) ** 2)
        return self.inside((1 - radius) * min(wide, tall), blur)

    def inside(self, depth: Field, blur: float = 0.0) -> Field:
        """Coverage of the shape whose distance inwards from its outline is `depth`."""
        return np.clip(depth / (blur + 1.5 / self.scale) + 0.5, 0, 1)

    def profile(self, *points: tuple[float, float]) -> Field:
        """A value for each row, through (y, value) points."""
        ys, values = np.transpose(points)
        return np.asarray(np.interp(self.y, ys, values), np.float32)

    def paint(self, cover: Field, colour: Colour, shade: Field | float = 1.0) -> None:
        rows = np.flatnonzero(cover.max(axis=1) > 0.004)
        if rows.size:
            band = slice(rows[0], rows[-1] + 1)
            light = (cover * shade)[band]
            self.layers[:, band] *= 1 - cover[band]
            self.layers[:3, band] += np.array(colour, np.float32)[:, None, None] * light
            self.layers[3, band] += 255 * cover[band]

    def image(self) -> Image.Image:
        """With premultiplied alpha."""
        return Image.merge("RGBa", [Image.fromarray(layer) for layer in self.layers.clip(0, 255).astype(np.uint8)])


def _blend(palette: NDArray[np.int64], tone: float) -> Colour:
    red, green, blue = (float(np.interp(tone, np.linspace(0, 1, len(palette)), column)) for column in palette.T)
    return red, green, blue


def _tint(colour: Colour, red: float, green: float, blue: float) -> Colour:
    return colour[0] * red, colour[1] * green, colour[2] * blue


@lru_cache(maxsize=8)
def _closed_face(tone: float, scale: int) -> Canvas:
    """Everything of the head but its mouth."""
    c = Canvas(HEAD, scale)
    skin, hair = _blend(_SKIN, tone), _blend(_HAIR, tone)
    strands = 0.9 + 0.12 * np.sin(70 * np.arctan2(c.x + 0.2, c.y + 1.25)) + 0.9 * c.glow(0.2, -0.9, 0.3, 0.08)
    c.paint(c.oval(0, -0.46, 0.62, 0.62, 0.02), hair, strands)
    c.paint(c.oval(0.51, -0.1, 0.075, 0.17), _tint(skin, 0.86, 0.79, 0.78), 1 - 0.35 * c.glow(0.53, -0.11, 0.03, 0.08))

    above = np.sqrt(np.clip(1 - ((c.y + 0.3) / 0.62) ** 2, 0, 1))
    below = np.clip(1 - np.abs((c.y + 0.15) / 0.73) ** 2.5, 0, 1) ** 0.52
    half_width = 0.5 * np.where(c.y < -0.3, above, np.where(c.y > -0.15, below, 1))
    outline = c.inside(np.minimum(half_width - c.side, np.minimum(0.575 - c.y, c.y + 0.9)))
    shade = 0.6 + 0.4 * np.sqrt(np.clip(1 - (c.x / (half_width + 0.02)) ** 2, 0, 1)) - 0.07 * c.x
    shade *= c.profile((-0.9, 0.9), (-0.55, 1.03), (0, 1), (0.45, 0.92), (0.58, 0.72))
    for strength, spot in (
        (-0.30, (0.21, -0.265, 0.16, 0.085)),  # eye sockets
        (-0.16, (0.11, -0.25, 0.045, 0.09)),
        (-0.08, (0.22, -0.15, 0.11, 0.03)),
        (0.10, (0.26, -0.04, 0.13, 0.08)),  # cheeks
        (-0.08, (0.36, 0.2, 0.1, 0.14)),
        (0.12, (0, -0.12, 0.035, 0.17)),  # the nose's ridge, flanks, tip, wings, shadow and nostrils
        (-0.13, (0.085, -0.06, 0.035, 0.12)),
        (0.12, (0, 0.02, 0.045, 0.04)),
        (-0.20, (0.135, 0.06, 0.022, 0.05)),
        (-0.30, (0, 0.11, 0.11, 0.032)),
        (-0.55, (0.062, 0.088, 0.03, 0.016)),
        (-0.09, (0.2, 0.18, 0.03, 0.09)),  # smile lines
        (-0.18, (0, 0.405, 0.12, 0.03)),  # chin
        (0.08, (0, 0.48, 0.1, 0.04)),
    ):
        shade *= 1 + strength * c.glow(*spot)
    c.paint(outline, skin, shade)
    c.paint(0.16 * c.glow(0.27, 0.04, 0.13, 0.11) * outline, _tint(skin, 1, 0.72, 0.72))
    sheen = c.glow(0, -0.56, 0.24, 0.11) + c.glow(0, -0.03, 0.035, 0.1) + 0.7 * c.glow(0.25, -0.06, 0.09, 0.055)
    c.paint(0.1 * sheen, (255, 232, 215))

    across = (c.side - 0.232) / 0.1
    bulge = 1 - across**2
    upper_lid, lower_lid = -0.228 - 0.04 * bulge - 0.005 * across, -0.228 + 0.026 * bulge - 0.005 * across
    eye = c.inside(np.minimum(c.y - upper_lid, lower_lid - c.y))
    c.paint(eye, (222, 212, 205), (0.62 + 0.3 * tone) * (0.75 + 0.25 * bulge))
    c.paint(eye * c.oval(0.228, -0.238, 0.044, 0.044), (58, 38, 27))
    c.paint(eye * c.oval(0.228, -0.238, 0.02, 0.02), (10, 9, 9))
    c.paint(0.8 * c.oval(0.218, -0.25, 0.007, 0.007), (255, 255, 255))
    c.paint(c.inside(0.009 - np.abs(c.y - upper_lid), 0.006) * c.inside(0.108 - np.abs(c.side - 0.235)), (20, 15, 14))
    arch = -0.392 + 1.5 * (c.side - 0.27) ** 2
    thickness = 0.024 - 0.055 * (c.side - 0.1)
    c.paint(0.88 * c.inside(thickness - np.abs(c.y - arch), 0.016) * c.inside(0.155 - abs(c.side - 0.245), 0.04), hair)

    hairline = -0.77 + 0.75 * (c.x + 0.06) ** 2 + 9 * c.side**5 + 0.06 * c.x
    c.paint(
        c.inside(hairline - c.y, 0.04) * c.oval(0, -0.5, 0.6, 0.56, 0.02) * c.inside(-0.2 - c.y, 0.1), hair, strands
    )
    return c


def head(tone: float, mouth: float, scale: int) -> Image.Image:
    """A head over `HEAD`. `tone` runs from very dark skin (0) to very light (1), `mouth` from shut to wide open."""
    c = Canvas(HEAD, scale)
    c.layers[:] = _closed_face(tone, scale).layers
    lips = _tint(_blend(_SKIN, tone), 0.86, 0.63, 0.7)
    bulge = 1 - (c.x / 0.195) ** 2
    parting = 0.262 + 0.03 * bulge
    opening = 0.09 * mouth * bulge
    bow = 0.012 * np.exp(-np.minimum((c.x / 0.025) ** 2, 30))
    lip = c.inside(np.minimum(c.y - parting + 0.05 * bulge - bow, parting + opening + 0.062 * bulge - c.y), 0.01)
    c.paint(lip, lips, 0.86 + 0.18 * c.inside(c.y - parting) + 0.2 * c.glow(0, 0.322 + 0.09 * mouth, 0.07, 0.014))
    gap = c.inside(np.minimum(c.y - parting, parting + opening - c.y) + 0.005) * c.inside(0.2 - c.side, 0.02)
    c.paint(0.85 * gap, _tint(lips, 0.3, 0.24, 0.24))
    c.paint(c.inside(np.minimum(c.y - parting, parting + 0.35 * opening - c.y) - 0.006) * gap, (205, 198, 188))
    return c.image()


def body(tone: float, shirt: Colour, scale: int) -> Image.Image:
    """A neck and shoulders over `BODY`."""
    c = Canvas(BODY, scale)
    half_width = 0.33 + 0.4 * np.clip((c.y - 0.6) / 0.45, 0, 1) ** 2
    shade = c.profile((0.55, 0.52), (0.75, 0.76), (1, 0.88)) * (1 - 0.22 * (c.x / half_width) ** 2)
    c.paint(c.inside(np.minimum(half_width - c.side, 1.2 - c.y)), _blend(_SKIN, tone), shade)
    shoulders = c.inside(c.y - 0.68 - 0.3 * c.side - 1.6 * (c.side / 1.4) ** 14)
    folds = 1 - 0.14 * c.x**2 - 0.05 * c.x - 0.3 * c.glow(0.98, 3.4, 0.05, 1.4)
    collar = 1 - 0.25 * c.oval(0, 0.66, 0.5, 0.47)
    c.paint(shoulders * (1 - c.oval(0, 0.66, 0.43, 0.4)), shirt, folds * collar)
    return c.image()


def hand(tone: float, scale: int) -> Image.Image:
    """An open hand and its forearm over `HAND`, with the palm at the origin."""
    c = Canvas(HAND, scale)
    skin = _blend(_SKIN, tone)
    for start, end, radius in (
        (0.02 + 0.4j, 0.15 + 2.2j, 0.23),
        (-0.15 + 0.25j, -0.55 - 0.08j, 0.09),
        (-0.23 - 0.1j, -0.28 - 0.6j, 0.085),
        (-0.07 - 0.1j, -0.09 - 0.69j, 0.088),
        (0.09 - 0.1j, 0.1 - 0.64j, 0.085),
        (0.24 - 0.05j, 0.29 - 0.48j, 0.078),
        (0j, 0.14j, 0.32),
    ):
        point = c.x + 1j * c.y - start
        distance = np.abs(point - np.clip((point / (end - start)).real, 0, 1) * (end - start)).astype(np.float32)
        blur = 0.025 if radius > 0.3 else 0.0  # the palm melts into the fingers
        c.paint(c.inside(radius - distance, blur), skin, 1 - 0.2 * np.minimum(distance / radius, 1) ** 3)
    return c.image()


def room(width: int, height: int) -> Image.Image:
    """A room with a window, and a door, shelf and floor of wood as skin-coloured as any face."""
    picture = Image.new("RGB", (640, 480), (186, 198, 203))
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 392, 640, 404), (228, 232, 234))
    for line in range(405, 480, 3):
        draw.rectangle((0, line, 640, line + 2), _wood(line, 0.85))
    draw.rectangle((508, 40, 640, 404), (228, 232, 234))
    for line in range(518, 640, 3):
        draw.rectangle((line, 50, line + 2, 404), _wood(line, 1.0))
    for top, bottom in ((74, 210), (240, 380)):
        draw.rectangle((544, top, 650, bottom), outline=_wood(0, 0.78), width=3)
    draw.rounded_rectangle((524, 221, 556, 228), 3, (96, 102, 108))
    draw.rectangle((20, 44, 150, 220), (236, 239, 241))
    for left, top in ((28, 52), (88, 52), (28, 135), (88, 135)):
        draw.rectangle((left, top, left + 54, top + 77), (190, 218, 242) if top < 100 else (204, 226, 236))
    draw.rectangle((14, 300, 150, 420), _wood(7, 0.95))
    for top in (312, 364):
        draw.rectangle((22, top, 142, top + 44), outline=_wood(0, 0.72), width=2)
        draw.rectangle((68, top + 20, 96, top + 23), (96, 102, 108))
    for index, colour in enumerate(((52, 92, 130), (70, 124, 104), (222, 226, 230), (88, 80, 128))):
        draw.rectangle((30 + 14 * index, 252 + 5 * (index % 3), 42 + 14 * index, 299), colour)
    falloff = Image.radial_gradient("L").resize(picture.size).point(lambda level: level // 4)
    picture.paste((20, 24, 30), mask=falloff)
    return picture.filter(ImageFilter.BoxBlur(1)).resize((width, height), Image.Resampling.BILINEAR)


def _wood(line: int, light: float) -> tuple[int, int, int]:
    grain = light * (1 + 0.03 * np.sin(line * 0.9) + 0.025 * np.sin(line * 0.23))
    return round(196 * grain), round(144 * grain), round(106 * grain)
